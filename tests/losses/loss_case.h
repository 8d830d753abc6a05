#pragma once

#include <functional>

#include "losses/loss.h"
#include "tests/support/test_models.h"

namespace retort::testing {

// A loss, and features for it. The loss's inputs and targets name entries of the batch.
struct LossCase {
  // The loss's type, and then its keys.
  std::string keys;
  NamedTensors batch;
  // For the loss's own tensors.
  NamedTensors loaded = {};
  // In the dataset.
  int64_t samples = 0;

  std::string type() const { return keys.substr(0, keys.find(',')); }
  // The same, with each real-valued entry that the loss names changed.
  LossCase with_features(const std::function<at::Tensor(const at::Tensor&)>& change) const;
};

// A case, and what the oracle in make_methods.py made of it.
struct Reference {
  LossCase given;
  // The value is then the expected one.
  bool is_random;
  double value;
  // Of the features and the loss's parameters.
  NamedTensors gradients;
  // After the step.
  NamedTensors buffers;
};

const std::vector<Reference>& references();
// A case on the features that the references share.
LossCase loss_case(const std::string& keys, NamedTensors further_entries = {});

// Connects and runs one loss as a stage does, with the features in the place of models.
class LossRun {
 public:
  explicit LossRun(const LossCase& given, const Execution& execution = {.optimize = false});

  // In training, with the random numbers of `key`.
  at::Tensor value(RandomKey key = {});
  // Of each feature and parameter that `value` reaches.
  NamedTensors gradients(const at::Tensor& value) const;
  // What follows an applied step, for the latest value.
  void remember() const;

  const std::shared_ptr<Loss> loss;

 private:
  Value hook(Recorder& recorder, const std::string& name) const;

  NamedTensors batch_;
  std::vector<LossPair> pairs_;
  std::unique_ptr<Program> program_;
  Tensors outputs_;
};

}  // namespace retort::testing
