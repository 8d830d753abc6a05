#pragma once

#include "nn/model.h"
#include "passes/hook_name.h"

namespace retort {

// The named output of a model from a file. Any other value of it is a Mistake that lists those outputs.
ValueId find_opaque_output(const Graph& graph, const Model& model, const HookName& name);

void check_can_be_redesigned(const Model& model, const Location& where);

// Refuses an adaptation that would hide one of the model's named outputs.
void check_hides_no_output(const Graph& graph, const Model& model, const std::string& adaptation);

}  // namespace retort
