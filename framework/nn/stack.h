#pragma once

#include "nn/adaptation.h"

namespace retort {

// Builds the layers in a row, each sized for the output of the one before. One without a name has its
// position.
std::shared_ptr<Module> build_stack(const NamedList<std::shared_ptr<Adaptation>>& layers, Value input);

}  // namespace retort
