#pragma once

#include <map>

#include "inference/evaluation.h"
#include "train/experiment_config.h"

namespace retort {

// An experiment's datasets, each loaded when it is first asked for.
class Datasets {
 public:
  explicit Datasets(NamedList<std::shared_ptr<Dataset>> declared) : declared_(std::move(declared)) {}

  std::shared_ptr<Dataset> load(const Located<std::string>& name);
  EvaluationData for_scoring(const TestConfig& config, int64_t default_batch_size);

  const std::map<std::string, std::shared_ptr<Dataset>>& loaded() const { return loaded_; }

 private:
  NamedList<std::shared_ptr<Dataset>> declared_;
  std::map<std::string, std::shared_ptr<Dataset>> loaded_;
};

// The dataset that sizes a model: the one that its first stage trains on, or else the first of all.
Located<std::string> home_dataset(const ExperimentConfig& config, const std::string& model);

DataShape shape_of(const Dataset& dataset);

}  // namespace retort
