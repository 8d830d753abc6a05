#include "models/blocks.h"

namespace retort {

SquareConvolution::operator ConvOptions() const {
  return {.in_channels = in_channels,
          .out_channels = out_channels,
          .kernel_size = {size, size},
          .stride = {stride, stride},
          .padding = {size / 2, size / 2},
          .groups = groups,
          .bias = bias,
          .init = init};
}

void append_conv_norm(Sequential& layers, const SquareConvolution& conv, Activation activation,
                      BatchNormOptions norm) {
  layers.append<Conv2d>(conv);
  layers.append<BatchNorm>(conv.out_channels, norm);
  if (activation != Activation::kNone) {
    layers.append<Activate>(activation);
  }
}

void add_stem_pool(Module& model, const std::string& name) {
  model.add<MaxPool2d>(name, Shape{3}, Shape{2}, Shape{1});
}

void add_global_pool(Sequential& model) {
  model.add<AdaptiveAvgPool2d>("avgpool", Shape{1, 1});
  model.add<Flatten>("flatten");
}

}  // namespace retort
