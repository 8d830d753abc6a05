#include "nn/norm_layers.h"

#include "core/error.h"

namespace retort {

BatchNorm::BatchNorm(int64_t channels, BatchNormOptions settings, std::string type)
    : Layer(std::move(type)),
      options(settings),
      weight(add_parameter("weight", at::ones({channels}))),
      bias(add_parameter("bias", at::zeros({channels}))),
      running_mean(add_buffer("running_mean", at::zeros({channels}))),
      running_var(add_buffer("running_var", at::ones({channels}))),
      num_batches_tracked(add_buffer("num_batches_tracked", at::zeros({}, at::kLong))) {}

at::Tensor BatchNorm::compute(const Tensors& inputs, const LayerCall& call) const {
  if (call.training) {
    if (inputs[0].numel() == weight.numel()) {
      throw Mistake("BatchNorm cannot train on one value for each channel, as in a batch of one sample",
                    "set `drop_last: true`, or choose another batch size");
    }
    num_batches_tracked.add_(1);
  }
  return at::batch_norm(inputs[0], weight, bias, running_mean, running_var, call.training, options.momentum,
                        options.eps, /*cudnn_enabled=*/true);
}

void BatchNorm::initialize(const at::Generator& /*generator*/) {
  weight.fill_(1);
  bias.zero_();
  running_mean.zero_();
  running_var.fill_(1);
  num_batches_tracked.zero_();
}

LayerNorm::LayerNorm(int64_t features, double eps)
    : Layer("LayerNorm"),
      eps_(eps),
      weight_(add_parameter("weight", at::ones({features}))),
      bias_(add_parameter("bias", at::zeros({features}))) {}

at::Tensor LayerNorm::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  return at::layer_norm(inputs[0], weight_.sizes(), weight_, bias_, eps_);
}

void LayerNorm::initialize(const at::Generator& /*generator*/) {
  weight_.fill_(1);
  bias_.zero_();
}

}  // namespace retort
