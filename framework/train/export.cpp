#include "train/export.h"

#include "config/building.h"
#include "core/folders.h"
#include "core/hash.h"
#include "core/log.h"
#include "nn/opaque_model.h"
#include "train/classes.h"
#include "train/export_layout.h"
#include "train/stamps.h"
#include "train/stored_model.h"
#include "weights/run_layout.h"
#include "weights/weights_file.h"

namespace retort {
namespace {

constexpr int64_t kExportFormat = 1;

void check_destination(const ExportRequest& request) {
  if (is_run_or_checkpoint(request.to) || (fs::exists(request.to) && !fs::is_directory(request.to))) {
    throw Mistake(
        fmt::format("'{}' is a run or a file; an export needs a folder of its own", request.to.string()));
  }
  for (const fs::path& output : ExportLayout{request.to}.outputs()) {
    if (fs::exists(output) && !request.overwrite) {
      throw Mistake(fmt::format("'{}' already exists", output.string()),
                    "use another folder, or --overwrite");
    }
  }
}

std::vector<ScoreRecord> score_afresh(StoredModel& model) {
  std::vector<TestConfig> scorings;
  if (const StageConfig* stage = model.stage(); stage != nullptr && stage->validate) {
    scorings.push_back(static_cast<const TestConfig&>(*stage->validate));
  }
  if (const auto& test = model.config().test) {
    scorings.push_back(*test);
  }
  model.build(scorings.empty() ? home_dataset(model.config(), model.name()) : scorings.front().dataset);
  std::vector<ScoreRecord> records;
  for (const TestConfig& scoring : scorings) {
    try {
      records.push_back(model.score(scoring));
    } catch (const Mistake& mistake) {
      log_warning(mistake.what());
    }
  }
  return records;
}

ConfigNode config_of(const StoredModel& model) {
  ConfigNode config = ConfigNode::map();
  for (const char* key : {"amp", "datasets"}) {
    if (const ConfigNode* value = model.tree().find(key)) {
      config.set(key, *value);
    }
  }
  // Without stages, the first dataset is taken for the one that the model trained on.
  std::vector<ConfigNode>& datasets = config.find("datasets")->children;
  const auto home =
      std::ranges::find(datasets, home_dataset(model.config(), model.name()).value, &ConfigNode::key);
  std::rotate(datasets.begin(), home, home + 1);
  // So that `eval` and `predict` prepare samples as validation did.
  if (const std::optional<TestConfig> scoring = model.usual_scoring()) {
    config.set("test", map_of({{"dataset", tree_of(scoring->dataset.value)}}));
  }
  ConfigNode keys = as_trained(*model.tree().find("models")->find(model.name()));
  keys.erase("weights");
  config.set("models", map_of({{model.name(), keys}}));
  return config;
}

// Writes the file that a model came from, if any, and has `config` name it where the export will lie.
void export_model_file(const StoredModel& model, const ExportLayout& staging, const fs::path& destination,
                       ConfigNode& config) {
  if (OpaqueModel* opaque = as_opaque(model.root())) {
    const fs::path file = opaque->traits().is_compiled ? staging.package() : staging.script();
    const std::string bytes = opaque->file_bytes();
    write_file_atomically(file, bytes);
    ConfigNode& keys = *config.find("models")->find(model.name());
    keys.set("path", tree_of(fs::absolute(destination / file.filename()).lexically_normal().string()));
    keys.set("file_hash", tree_of(hash_text(hash_bytes(bytes))));
  }
}

ConfigNode provenance_of(const ExportRequest& request, const StoredModel& model,
                         const std::vector<ScoreRecord>& records) {
  ConfigNode sources = ConfigNode::list();
  for (const CheckpointInfo& info : model.sources()) {
    sources.children.push_back(map_of(
        {{"step", tree_of(info.step)}, {"stage", tree_of(info.stage)}, {"epoch", tree_of(info.epoch)}}));
  }
  ConfigNode scores = ConfigNode::map();
  for (const ScoreRecord& record : records) {
    scores.set(record.dataset, *tree_of(record.score).find("values"))
        .set("samples", tree_of(record.score.samples));
  }
  return map_of({{"format", tree_of(kExportFormat)},
                 {"run", tree_of(fs::canonical(request.run).string())},
                 {"model", tree_of(model.name())},
                 {"which", tree_of(request.choice.best ? "best" : "last")},
                 {"ema", tree_of(request.choice.ema)},
                 {"checkpoints", sources},
                 {"scores", scores},
                 {"time", tree_of(time_stamp())},
                 {"versions", versions_stamp()}});
}

// The old export stays whole until all of the new one is written.
void replace_export(const fs::path& folder, const std::function<void(const fs::path&)>& fill) {
  const ExportLayout staging{folder / ".export.partial"};
  fs::remove_all(staging.folder);
  write_folder_atomically(staging.folder, fill);
  fs::remove(ExportLayout{folder}.provenance());
  const std::vector<fs::path> files = staging.outputs();
  for (const fs::path& file : files | std::views::reverse) {
    if (fs::exists(file)) {
      rename_durably(file, folder / file.filename());
    } else {
      fs::remove(folder / file.filename());
    }
  }
  fs::remove(staging.folder);
}

}  // namespace

std::vector<ScoreRecord> export_model(const ExportRequest& request) {
  check_destination(request);
  if (fs::exists(request.run) && !is_run_or_checkpoint(request.run)) {
    throw Mistake(fmt::format("'{}' is not a run", request.run.string()));
  }
  StoredModel model = StoredModel::from_folder(request.run, request.choice, request.overrides);
  std::vector<ScoreRecord> records = score_afresh(model);

  const auto fill = [&](const fs::path& folder) {
    const ExportLayout exported{folder};
    write_weights_file(exported.safetensors(), model.tensors());
    write_weights_file(exported.torch_file(), model.tensors());
    ConfigNode config = config_of(model);
    export_model_file(model, exported, request.to, config);
    write_file_atomically(exported.config(), to_yaml(config));
    write_file_atomically(exported.experiment(), to_yaml(model.tree()));
    if (!model.design().children.empty()) {
      write_file_atomically(exported.design(), to_yaml(model.design()));
    }
    if (const fs::path scores = RunLayout{request.run}.scores(); fs::exists(scores)) {
      write_file_atomically(exported.scores(), read_file(scores));
    }
    write_file_atomically(exported.provenance(), to_yaml(provenance_of(request, model, records)));
  };
  if (fs::exists(request.to)) {
    replace_export(request.to, fill);
  } else {
    write_folder_atomically((request.to / "").parent_path(), fill);
  }
  return records;
}

}  // namespace retort
