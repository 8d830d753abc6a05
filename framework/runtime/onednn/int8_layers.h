#pragma once

#include "nn/weighted_layers.h"
#include "passes/fusion.h"

// The layers of an int8 graph. Each has all the numbers that decide its result as buffers. In a build without
// oneDNN, asking for one is a Mistake.
namespace retort::onednn {

// How a tensor stands for real values: each is its element times `scale`.
struct Coding {
  // kByte, kChar or kFloat.
  c10::ScalarType dtype = at::kFloat;
  float scale = 1;
};

struct ConvolutionCodings {
  Coding input;
  Coding residual;
  Coding output;
};

// Rounds floating-point images to the nearest values that `output` has.
std::shared_ptr<const Layer> quantizer(const Coding& output);

// A convolution of 8-bit images, and its epilogue. Each output channel's weights have their own scale.
std::shared_ptr<const Layer> int8_convolution(const Conv2d& conv, Epilogue epilogue,
                                              const ConvolutionCodings& codings);

}  // namespace retort::onednn
