#include "models/mobile_blocks.h"

#include "nn/channel_layers.h"

namespace retort {

int64_t round_channels(double channels) {
  const int64_t rounded = std::max<int64_t>(8, static_cast<int64_t>(channels + 4) / 8 * 8);
  return static_cast<double>(rounded) < 0.9 * channels ? rounded + 8 : rounded;
}

SqueezeExcitation::SqueezeExcitation(int64_t channels, int64_t squeezed, Activation inner, Activation gate)
    : Sequential("SqueezeExcitation") {
  add<AdaptiveAvgPool2d>("avgpool", Shape{1, 1});
  add<Conv2d>("fc1", SquareConvolution{.in_channels = channels, .out_channels = squeezed, .bias = true});
  add<Activate>("activation", inner);
  add<Conv2d>("fc2", SquareConvolution{.in_channels = squeezed, .out_channels = channels, .bias = true});
  add<Activate>("scale_activation", gate);
}

Value SqueezeExcitation::forward(const Values& inputs) {
  return apply<ScaleChannels>({inputs.front(), Sequential::forward(inputs)});
}

InvertedResidual::InvertedResidual(std::string type, const std::string& body_name, const Layout& layout)
    : Sequential(std::move(type)),
      body(add<Sequential>(body_name)),
      has_shortcut(layout.stride == 1 && layout.in_channels == layout.out_channels) {
  const int64_t expanded = layout.expanded;
  if (expanded != layout.in_channels) {
    body.append<ConvNormActivation>(SquareConvolution{layout.in_channels, expanded}, layout.activation,
                                    layout.norm);
  }
  body.append<ConvNormActivation>(SquareConvolution{expanded, expanded, layout.size, layout.stride, expanded},
                                  layout.activation, layout.norm);
}

Value InvertedResidual::forward(const Values& inputs) {
  const Value branch = Sequential::forward(inputs);
  return has_shortcut ? branch + inputs.front() : branch;
}

}  // namespace retort
