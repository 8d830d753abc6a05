#pragma once

#include <string>
#include <vector>

#include "weights/pickle.h"

namespace retort {

struct PickledTensor {
  std::string name;
  const PickleValue* value;
};

// The model's tensors among all that torch.save was given. If `prefix` starts with a top-level key rather
// than with one of the model's own names, these are all the tensors under that key, with the key kept.
// It is a Mistake if there is no state dict, or several and no way to choose.
std::vector<PickledTensor> find_state_dict(const PickleValue& saved, const std::string& prefix);

}  // namespace retort
