#pragma once

#include <string>

#include "config/node.h"
#include "nn/graph.h"

namespace retort::cli {

// Each module of a config's model: its path, type, output shape, parameters and FLOPs. With a `stage`, as
// that arranges it. An empty `sample_shape` stands for that of the model's data.
std::string module_table(const ConfigNode& tree, const std::string& model, const std::string& stage,
                         const Shape& sample_shape);

}  // namespace retort::cli
