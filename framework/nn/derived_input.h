#pragma once

#include "config/keys.h"
#include "config/scheduled_number.h"
#include "nn/module.h"

namespace retort {

// The batch entry that a stage's `train.unlabelled` fills, and the name by which models are run on it.
inline constexpr const char* kUnlabelled = "unlabelled";

// Something that a stage makes from its batch, and runs models on, as in `student(name)`.
class DerivedInput : public Component {
 public:
  static constexpr std::string_view kKind = "input";

  // What it can be made from.
  struct Sources {
    std::function<Value(const std::string& entry)> batch;
    // Named as in a loss.
    std::function<Value(const Located<std::string>& name)> value;
    // A value without axes, which follows the schedule.
    std::function<Value(const ScheduledNumber& number)> number;
  };
  struct Recipe {
    std::shared_ptr<Layer> layer;
    Values arguments;
  };

  virtual Recipe recipe(const Sources& sources) const = 0;

  // The module whose output it stands for, in each model that is run on it. Empty for the batch's inputs.
  virtual std::string layer() const { return {}; }
  // Whether a sample's value depends on the rest of its batch.
  virtual bool depends_on_batch() const { return false; }
};

// `rotations` gives each sample this many rows in turn, the first of them upright.
inline constexpr int64_t kTurns = 4;
// Refuses a value that was not computed on such an input.
void require_turns(const ValueInfo& value);

void register_rotations(Registry& registry);
void register_interpolation(Registry& registry);

inline void register_derived_inputs(Registry& registry) {
  register_rotations(registry);
  register_interpolation(registry);
}

}  // namespace retort
