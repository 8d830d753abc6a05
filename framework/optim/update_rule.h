#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/registry.h"

namespace retort {

class UpdateBatch;

// The settings that may differ between steps, or between the tensors of one group.
struct StepSettings {
  double lr = 0;
  double weight_decay = 0;
  std::optional<double> momentum;  // From a scheduler that cycles it.
  // A float on the tensors' device: 1 if this update must change nothing, and otherwise 0.
  at::Tensor skips;
  // `lr` on a GPU, where a captured step can read it anew. Otherwise undefined.
  at::Tensor device_lr;
};

// An optimizer's arithmetic, with its PyTorch keys. Each parameter group has a copy of its own.
class UpdateRule {
 public:
  virtual ~UpdateRule() = default;

  void declare(Keys& keys);
  // The rate, and the settings that differ from `defaults`, as "lr 0.1, momentum 0.9".
  std::string describe(const UpdateRule& defaults) const;

  virtual std::shared_ptr<UpdateRule> clone() const = 0;
  virtual void update(const UpdateBatch& batch, const StepSettings& settings) const = 0;
  // Whether `update` follows `device_lr`, and leaves it to the device to read `skips`.
  virtual bool can_be_captured() const { return false; }
  // The losses whose part of the gradient it needs to know.
  virtual std::vector<Located<std::string>> separate_losses() const { return {}; }

  double lr = 1e-3;
  double weight_decay = 0;
  bool maximize = false;

 private:
  virtual void declare_own(Keys& keys) = 0;
};

}  // namespace retort
