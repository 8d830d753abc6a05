#include "train/trained_classes.h"

#include "train/classes.h"

namespace retort {
namespace {

class ClassTracer {
 public:
  ClassTracer(const ExperimentConfig& config, Datasets& datasets) : config_(config), datasets_(datasets) {}

  void follow(const StageConfig& config, const Stage& stage) {
    for (const auto& [model, settings, where] : config.models) {
      if (settings.copy_from && settings.copy_from->modules.empty()) {
        trained_[model] = classes_of(settings.copy_from->model.value);
      }
    }
    for (const auto& model : stage.roles.training) {
      if (std::optional<KnownClasses> taught = lesson_of(*model, stage)) {
        match_validation(*taught, model->name, config);
        trained_[model->name] = std::move(*taught);
      }
    }
    for (const StageStart::Average& average : stage.start.averages()) {
      trained_[average.model->name] = classes_of(average.followed->name);
    }
  }

  const std::map<std::string, KnownClasses>& trained() const { return trained_; }

 private:
  KnownClasses classes_of(const std::string& model) const {
    if (find_named(config_.models, model) == nullptr) {
      return {};  // The node belongs to one of the stage's `inputs`.
    }
    return trained_.contains(model) ? trained_.at(model) : config_.model(model).value.standing_classes();
  }

  // Labels that are numbers say nothing of names, and leave them to a teacher.
  std::optional<KnownClasses> lesson_of(const Model& model, const Stage& stage) const {
    const std::optional<int64_t> width = config_.model(model.name).value.num_classes();
    std::optional<KnownClasses> lesson;
    for (const auto& [input, target] : stage.objective->hooked()) {
      if (split_model_name(input.name).first != model.name || input.info.axes != "NC" ||
          input.info.channels() != width.value_or(input.info.channels())) {
        continue;
      }
      const int64_t count = input.info.channels();
      const ClassNames names = target.layer ? classes_of(split_model_name(target.name).first).names
                                            : padded(stage.data.dataset->class_names(), count);
      if (!lesson || (std::ssize(names) == count && (lesson->names.empty() || !target.layer))) {
        lesson = {std::ssize(names) == count ? names : ClassNames{}, count};
      }
    }
    return lesson;
  }

  // Outputs that no label stands for go by their numbers.
  static ClassNames padded(ClassNames names, int64_t count) {
    while (!names.empty() && std::ssize(names) < count) {
      names.push_back(std::to_string(names.size()));
    }
    return names;
  }

  void match_validation(KnownClasses& taught, const std::string& model, const StageConfig& config) {
    const ClassNames scored =
        config.validate ? datasets_.load(config.validate->dataset)->class_names() : ClassNames{};
    if (may_be_synonyms(taught.names, scored) ||
        (taught.names.empty() && std::ssize(scored) == taught.count)) {
      taught.names = scored;
    } else if (taught.names.empty() && !scored.empty() && !order_by_value(scored, 0) &&
               scored != classes_of(model).names) {
      throw Mistake(config.validate->dataset.where,
                    fmt::format("this data names {} classes, and nothing says which of {}'s {} they are",
                                scored.size(), model, taught.count),
                    "list their names in order under the teacher's or the model's `classes`");
    }
  }

  const ExperimentConfig& config_;
  Datasets& datasets_;
  std::map<std::string, KnownClasses> trained_;
};

}  // namespace

std::map<std::string, KnownClasses> trace_trained_classes(const ExperimentConfig& config,
                                                          const std::vector<Stage>& stages,
                                                          Datasets& datasets) {
  ClassTracer tracer(config, datasets);
  for (const auto& [stage_config, stage] : std::views::zip(config.stages, stages)) {
    tracer.follow(stage_config, stage);
  }
  return tracer.trained();
}

}  // namespace retort
