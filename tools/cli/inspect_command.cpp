#include "core/table.h"
#include "core/text.h"
#include "nn/module_tree.h"
#include "tools/cli/commands.h"
#include "tools/cli/module_table.h"
#include "tools/cli/shared_options.h"
#include "train/config_completion.h"
#include "train/export_layout.h"
#include "train/run_config.h"
#include "weights/run_layout.h"
#include "weights/run_weights.h"
#include "weights/weights_source.h"

namespace retort::cli {
namespace {

Shape parse_shape(const std::string& text) {
  Shape shape;
  for (const std::string& part : text.empty() ? std::vector<std::string>{} : split(text, ',')) {
    shape.push_back(parse_integer(part).value_or(0));
    if (shape.back() < 1) {
      throw Mistake(fmt::format("--shape takes one sample's sizes, as in 3,32,32, not '{}'", text));
    }
  }
  return shape;
}

std::string tensor_table(const NamedTensors& tensors) {
  std::vector<TableRow> rows{{"tensor", "type", "shape", "numbers"}};
  for (const auto& [name, tensor] : tensors) {
    rows.push_back({name, std::string(c10::getDtypeNames(tensor.scalar_type()).first),
                    fmt::format("[{}]", fmt::join(tensor.sizes(), ", ")), std::to_string(tensor.numel())});
  }
  return fmt::format("{}\n{} tensors, {} numbers\n", format_table(rows, "lllr"), tensors.size(),
                     format_count(count_elements(tensors)));
}

std::string run_table(const fs::path& folder) {
  const RunLayout run{folder};
  std::vector<TableRow> rows{{"checkpoint", "stage", "epoch", "scores"}};
  for (const Checkpoint& checkpoint : checkpoints_in(folder)) {
    std::vector<std::string> scores;
    for (const Score& score : checkpoint.info().scores) {
      scores.push_back(score.model + ": " + score.describe());
    }
    rows.push_back({checkpoint_name(checkpoint.info().step), checkpoint.info().stage,
                    std::to_string(checkpoint.info().epoch), fmt::format("{}", fmt::join(scores, "; "))});
  }
  return fmt::format("{}\nsaved models: {}\n{}", format_table(rows, "llrl"),
                     fmt::join(saved_models(folder), ", "),
                     fs::exists(run.summary()) ? '\n' + read_file(run.summary()) : "");
}

std::string describe(const Arguments& arguments) {
  const std::string path = arguments.text("path") + arguments.text("run") + arguments.text("weights");
  if (std::ranges::count_if(std::array{"config", "path", "run", "weights"},
                            [&](const char* name) { return arguments.has(name); }) != 1) {
    throw Mistake("give one thing to inspect: --config, a weights file or a run");
  }
  const auto modules_in = [&](const ConfigNode& tree) {
    return module_table(tree, arguments.text("model"), arguments.text("stage"),
                        parse_shape(arguments.text("shape")));
  };
  if (arguments.has("config")) {
    return modules_in(complete_config(config_from(arguments)));
  }
  if (arguments.has("model") && (is_run_or_checkpoint(path) || ExportLayout{path}.exists())) {
    return modules_in(load_run_config(path, arguments.all("set")));
  }
  if (is_run_or_checkpoint(path)) {
    return run_table(path);
  }
  WeightsSource source;
  source.path = path;
  return tensor_table(source.read());
}

}  // namespace

Command inspect_command() {
  return {"inspect",
          "Show a model's modules, a weights file's tensors or a run's checkpoints.",
          {{"path", "[PATH]", "weights (a file, folder or URL) or a run", Option::Kind::kPositional},
           config_option(),
           {"run", "DIR", "the same as PATH"},
           {"weights", "FILE", "the same as PATH"},
           {"model", "NAME", "the model of the config or run whose modules to show"},
           {"stage", "NAME", "shows it as this stage arranges it"},
           {"shape", "C,H,W", "one sample's shape, in place of the data's"},
           set_option()},
          [](const Arguments& arguments) {
            fmt::print("{}", describe(arguments));
            return 0;
          }};
}

}  // namespace retort::cli
