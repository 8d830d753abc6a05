#pragma once

#include "train/provenance.h"
#include "train/stage_config.h"

namespace retort {

// What `reinitialize`, `copy_from` and `average_of` do to the weights as a stage starts.
class StageStart {
 public:
  // A model that is another's moving average for the stage.
  struct Average {
    const Model* model;
    const Model* followed;
    AverageConfig config;
  };

  StageStart() = default;
  // Checks that each copy fits, and brings `provenance` up to date.
  StageStart(const StageConfig& config, const Models& models, Provenance& provenance);

  // Copies read the weights as they were before any of this, so two models can swap theirs.
  void apply(const Execution& execution) const;

  // Each model that takes a copy, and the one that it takes it from.
  const std::map<std::string, std::string>& sources() const { return sources_; }
  const std::vector<Average>& averages() const { return averages_; }
  void check_averaged_models_train(const Models& training) const;
  const std::vector<std::string>& plan() const { return plan_; }

 private:
  struct Copy {
    NamedTensors from;
    NamedTensors into;
  };

  static Copy plan_copy(Model& model, const CopyConfig& config, const Models& models,
                        const Provenance& before, Provenance& provenance);

  std::string stage_;
  std::vector<Model*> redrawn_;
  std::vector<Copy> copies_;
  std::vector<Copy> first_averages_;
  std::vector<Average> averages_;
  std::map<std::string, std::string> sources_;
  std::vector<std::string> plan_;
};

}  // namespace retort
