#pragma once

#include <map>

#include "nn/recorder.h"

namespace retort {

// Records a graph's nodes once more, with one value in place of another. So a model runs on other inputs, or
// on from a layer, with all its hooks and side branches.
class Rerun {
 public:
  Rerun(Value original, Value replacement, std::string suffix)
      : suffix_(std::move(suffix)), counterparts_{{original.id, replacement}} {}

  // What `value` becomes. Empty if it reads the batch by some way round the replaced value.
  std::optional<Value> of(Value value);

 private:
  std::string suffix_;
  std::map<ValueId, Value> counterparts_;
};

}  // namespace retort
