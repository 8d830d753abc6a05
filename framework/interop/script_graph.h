#pragma once

#include <torch/csrc/jit/ir/ir.h>

#include <set>

// Reads and rewrites the graph of a TorchScript `forward`, with all its calls inlined.

namespace retort {

using ScriptGraph = std::shared_ptr<torch::jit::Graph>;

// Whether any of it was recorded by torch.jit.trace.
bool has_traced_code(const ScriptGraph& graph);

// The names of the attributes that it assigns values of this type to.
std::set<std::string> assigned_attributes(const ScriptGraph& graph, const c10::Type& type);

// Has `view` copy where it must, as on channels-last images, unless something writes to either side.
void loosen_views(const ScriptGraph& graph);

// A copy whose constant tensors and devices are all on `device`.
ScriptGraph moved_to(const ScriptGraph& graph, c10::Device device);

}  // namespace retort
