#include "train/stage_start.h"

#include "core/dotted_names.h"
#include "core/log.h"
#include "nn/opaque_model.h"
#include "weights/load_plan.h"
#include "weights/loading.h"

namespace retort {
namespace {

NamedTensors within_any(NamedTensors tensors, const std::vector<std::string>& paths) {
  std::erase_if(tensors, [&](const auto& entry) {
    return !paths.empty() &&
           std::ranges::none_of(paths, [&](const std::string& path) { return is_within(entry.first, path); });
  });
  return tensors;
}

// Draws on the CPU and in the plain layout, so that the numbers are the same on every path.
void redraw(Model& model, RandomKey key, const Execution& execution) {
  const NamedTensors state = state_of(*model.root);
  for (const auto& [name, tensor] : state) {
    tensor.set_data(tensor.detach().cpu().clone(at::MemoryFormat::Contiguous));
  }
  initialize_modules(*model.root, key);
  execution.place(state);
}

bool is_redesigned(const StageConfig& config, const std::string& model) {
  return !config.settings_of(model).redesign.sequential.empty();
}

void warn_of_doubtful_copy(const StageConfig& config, const std::string& model, bool source_has_weights) {
  const CopyConfig& copy = *config.settings_of(model).copy_from;
  const auto& [source, where] = copy.model;
  if (!source_has_weights) {
    log_warning(Mistake(where, fmt::format("{} has not been loaded or trained by then", source)).what());
  }
  if (copy.modules.empty() && is_redesigned(config, source) && !is_redesigned(config, model)) {
    log_warning(
        Mistake(where, fmt::format("{} gets the plain {}, without this stage's redesign", model, source))
            .what());
  }
}

void check_can_be_averaged(const StageConfig& config, const Located<std::string>& model) {
  if (is_redesigned(config, model.value)) {
    throw Mistake(model.where,
                  fmt::format("{} is redesigned in this stage, and an average would be of the plain model",
                              model.value));
  }
}

}  // namespace

StageStart::StageStart(const StageConfig& config, const Models& models, Provenance& provenance)
    : stage_(config.name) {
  const Provenance before = provenance;
  for (const auto& [name, settings, where] : config.models) {
    Model& model = require_model(models, name, where);
    if (settings.reinitialize && as_opaque(*model.root) != nullptr) {
      throw Mistake(
          where,
          fmt::format("{} cannot be reinitialized: its file does not say how its weights are drawn", name),
          "declare the file as a second model, and `copy_from` that");
    }
    if (settings.reinitialize) {
      redrawn_.push_back(&model);
      plan_.push_back(fmt::format("{} starts from fresh weights", name));
      provenance.changed.insert(name);
      for (const auto& [path, tensor] : state_of(*model.root)) {
        provenance.meaningful.erase(tensor);
        provenance.trained.erase(tensor);
      }
    }
    if (settings.copy_from) {
      const Located<std::string>& source = settings.copy_from->model;
      const Copy& copy =
          copies_.emplace_back(plan_copy(model, *settings.copy_from, models, before, provenance));
      warn_of_doubtful_copy(config, name,
                            !before.is_known || !before.meaningful.members_among(copy.from).empty());
      plan_.push_back(fmt::format("{} copies {} tensors from {}", name, copy.into.size(), source.value));
      sources_[name] = source.value;
    }
    if (const std::optional<AverageConfig>& average = settings.average_of) {
      check_can_be_averaged(config, average->model);
      first_averages_.push_back(plan_copy(model, {average->model, {}}, models, before, provenance));
      averages_.push_back({&model, &require_model(models, average->model.value), *average});
      sources_[name] = average->model.value;
    }
  }
}

void StageStart::check_averaged_models_train(const Models& training) const {
  for (const auto& [model, followed, config] : averages_) {
    if (find_model(training, followed->name) == nullptr) {
      throw Mistake(config.model.where, fmt::format("{} does not train in this stage", followed->name),
                    "`copy_from` takes its weights once");
    }
  }
}

StageStart::Copy StageStart::plan_copy(Model& model, const CopyConfig& config, const Models& models,
                                       const Provenance& before, Provenance& provenance) {
  const Location& where = config.model.where;
  const Model& source = require_model(models, config.model.value, where);
  std::vector<std::string> paths;
  for (const auto& [pattern, pattern_place] : config.modules) {
    for (const auto& [path, module] : model.select(pattern, pattern_place)) {
      paths.push_back(path);
      for (const auto& [name, tensor] : module->own_parameters()) {
        paths.push_back(tensor_path(path, name));
      }
    }
  }
  Copy copy{within_any(state_of(*source.root), paths), within_any(state_of(*model.root), paths)};
  if (&source == &model || copy.into.empty()) {
    throw Mistake(where, &source == &model ? "a model cannot copy from itself"
                                           : "those modules have no weights to copy");
  }
  const auto faults =
      LoadPlan(copy.from, copy.into, [](const std::string& /*name*/) { return true; }).faults(true);
  if (!faults.empty()) {
    throw Mistake(
        where,
        fmt::format("{}'s weights do not fit {}\n  {}", source.name, model.name, fmt::join(faults, "\n  ")),
        "`modules` copies only a part");
  }
  provenance.changed.insert(model.name);
  provenance.meaningful.insert(copy.into);
  for (const auto& [name, tensor] : before.trained.members_among(copy.from)) {
    provenance.trained.insert(copy.into.at(name));
  }
  return copy;
}

void StageStart::apply(const Execution& execution) const {
  std::vector<Copy> copies = copies_;
  for (Copy& copy : copies) {
    for (auto& [name, tensor] : copy.from) {
      tensor = tensor.detach().clone();
    }
  }
  for (Model* model : redrawn_) {
    redraw(*model, model->init_key.child("stages").child(stage_), execution);
  }
  copies.append_range(first_averages_);  // These start from what the stage has made of their models.
  for (const Copy& copy : copies) {
    copy_tensors(copy.from, copy.into);
  }
}

}  // namespace retort
