#pragma once

#include "models/blocks.h"

// What the MobileNets and EfficientNet share.
namespace retort {

// The nearest multiple of 8 that is at most a tenth less.
int64_t round_channels(double channels);

class ConvNormActivation : public Sequential {
 public:
  ConvNormActivation(const SquareConvolution& conv, Activation activation, BatchNormOptions norm = {})
      : Sequential("Conv2dNormActivation") {
    append_conv_norm(*this, conv, activation, norm);
  }
};

// Hu, Shen and Sun (2018): weighs each channel by a function of all channels' means.
class SqueezeExcitation : public Sequential {
 public:
  SqueezeExcitation(int64_t channels, int64_t squeezed, Activation inner, Activation gate);

 private:
  Value forward(const Values& inputs) override;
};

// Sandler et al. (2018): widens the channels, convolves each by itself, and narrows them again.
class InvertedResidual : public Sequential {
 public:
  struct Layout {
    int64_t in_channels;
    int64_t expanded;
    int64_t out_channels;
    int64_t size;
    int64_t stride;
    Activation activation;
    BatchNormOptions norm = {};
  };

  // Makes the child `body_name`, as far as the depthwise convolution. The caller adds the rest.
  InvertedResidual(std::string type, const std::string& body_name, const Layout& layout);

  Sequential& body;
  // Whether the input is added to what the children make of it.
  const bool has_shortcut;

 private:
  Value forward(const Values& inputs) override;
};

}  // namespace retort
