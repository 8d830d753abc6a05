#pragma once

#include "train/datasets.h"
#include "train/scorer.h"
#include "weights/run_weights.h"

namespace retort {

// One model out of a config, a run or an export, with its weights and without the rest of the experiment.
class StoredModel {
 public:
  // With the weights that the config names. `stage` may be empty.
  static StoredModel from_config(const ConfigNode& tree, const std::string& model, const std::string& stage);
  // From a run, a checkpoint or an export. `overrides` change its config, as `--set` does.
  static StoredModel from_folder(const fs::path& folder, WeightsChoice choice,
                                 const std::vector<std::string>& overrides);

  // Builds the model for this data, and puts its weights in. Once is enough.
  void build(const Located<std::string>& dataset);
  void build(const Dataset& data);
  EvaluationData scoring_data(const TestConfig& scoring);
  bool has_accuracy(const TestConfig& scoring);
  // Scores its accuracy, and its agreement with any `teacher`. Having neither is a Mistake.
  ScoreRecord score(const TestConfig& scoring, const std::shared_ptr<Guesses>& teacher = nullptr);
  std::shared_ptr<Guesses> guesses(const TestConfig& scoring);
  // Its output on this data, for which it is built if need be.
  Graph graph_for(const Dataset& data);
  void on_its_device(const std::function<void(const Execution&)>& work) const;

  const std::string& name() const { return weights_.model; }
  const ConfigNode& tree() const { return tree_; }
  const ExperimentConfig& config() const { return config_; }
  const std::vector<CheckpointInfo>& sources() const { return weights_.sources; }
  // The stage that its weights come from, if any.
  const StageConfig* stage() const;
  // That stage's validation, or else the test.
  std::optional<TestConfig> usual_scoring() const;
  // The `sequential` and `adaptations` that it runs with; an empty map for the plain model.
  const ConfigNode& design() const { return design_; }
  // Once built: the plain tensors, and those of the design's adaptations.
  NamedTensors tensors() const;
  const std::vector<std::string>& class_names() const { return class_names_; }
  Module& root() const { return *model_->root; }

 private:
  explicit StoredModel(ConfigNode tree);
  void take_classes(std::vector<std::string> names, bool is_binding);
  void load_weights();
  Scorer scorer_for(const TestConfig& scoring);

  ConfigNode tree_;
  ExperimentConfig config_;
  Datasets datasets_;
  RunWeights weights_;
  // For a model that a run only read: what its `weights` were then.
  std::string fingerprint_;
  ConfigNode design_ = ConfigNode::map();
  Redesign redesign_;
  std::vector<std::string> class_names_;
  std::shared_ptr<Model> model_;
};

// How a stage arranges a model, with the adaptations that it takes over from earlier stages spelt out.
ConfigNode design_in_stage(const ConfigNode& tree, const ExperimentConfig& config, const std::string& stage,
                           const std::string& model);

}  // namespace retort
