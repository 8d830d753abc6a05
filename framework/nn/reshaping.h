#pragma once

#include "nn/module.h"

namespace retort {

// Modules without weights, which bring convolutional and transformer features into each other's form.

// The height and width of the grid that a value's pixels or patch tokens form; 1 by 1 for a vector. Tokens
// before the grid's are class tokens. Any other value is a Mistake.
Shape grid_of(Value value);

// Makes [N, C, H, W] of `value`, and leaves class tokens out.
std::shared_ptr<Module> to_feature_map(Value value);

// Makes [N, C] of `value`: the mean over its pixels, or its real tokens.
std::shared_ptr<Module> mean_pooling();

// Makes a feature map of this height and width, by averaging where it shrinks and bilinearly where it grows.
std::shared_ptr<Module> resizing(const Shape& from, const Shape& to);

}  // namespace retort
