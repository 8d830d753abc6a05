#include "nn/channel_layers.h"

namespace retort {
namespace {

// LibTorch makes the gradient of a view contiguous in the order of its axes.
at::Tensor as_nhwc(const at::Tensor& images) { return images.movedim(1, 3); }
at::Tensor as_nchw(const at::Tensor& images) { return images.movedim(3, 1); }

}  // namespace

ChannelRange::ChannelRange(int64_t first, int64_t count)
    : Function("ChannelRange",
               [=](const Tensors& inputs) { return as_nchw(as_nhwc(inputs[0]).narrow(3, first, count)); }) {}

Concatenate::Concatenate()
    : Function("Concatenate", [](const Tensors& inputs) { return at::cat(inputs, 1); }) {}

Interleave::Interleave()
    : Function("Interleave", [](const Tensors& inputs) {
        return as_nchw(at::stack({as_nhwc(inputs[0]), as_nhwc(inputs[1])}, 4).flatten(3));
      }) {}

ScaleChannels::ScaleChannels()
    : Function("ScaleChannels", [](const Tensors& inputs) { return inputs[0] * inputs[1]; }) {}

}  // namespace retort
