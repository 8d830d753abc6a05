#include "runtime/fused_batch_norm.h"

#include <torch/csrc/autograd/custom_function.h>

#include "nn/norm_layers.h"
#include "runtime/cuda/batch_norm.h"
#include "runtime/kernel_calls.h"
#include "runtime/kernels/activations.h"
#include "runtime/kernels/cpu_batch_norm.h"

namespace retort {
namespace {

using torch::autograd::AutogradContext;

kernels::Matrix matrix_of(const at::Tensor& image) {
  return {image.numel() / image.size(1), image.size(1), image.scalar_type() == at::kBFloat16};
}

struct BatchNormFunction : torch::autograd::Function<BatchNormFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& bias, const std::optional<at::Tensor>& residual,
                            const BatchNorm* norm, Activation activation) {
    const bool relu = activation == Activation::kRelu;
    at::Tensor output = empty_images_like(input);
    const at::Tensor mean = at::empty_like(weight);
    const at::Tensor inverse_std = at::empty_like(weight);
    const kernels::BatchNormForward call{.input = input.data_ptr(),
                                         .residual = residual ? residual->data_ptr() : nullptr,
                                         .relu = relu,
                                         .weight = weight.data_ptr<float>(),
                                         .bias = bias.data_ptr<float>(),
                                         .eps = norm->options.eps,
                                         .momentum = norm->options.momentum,
                                         .running_mean = norm->running_mean.data_ptr<float>(),
                                         .running_var = norm->running_var.data_ptr<float>(),
                                         .batches_tracked = norm->num_batches_tracked.data_ptr<int64_t>(),
                                         .mean = mean.data_ptr<float>(),
                                         .inverse_std = inverse_std.data_ptr<float>(),
                                         .output = output.data_ptr()};
    input.is_cpu() ? kernels::batch_norm_forward(matrix_of(input), call, activation)
                   : cuda::batch_norm_forward(input, call);
    context->save_for_backward({input, weight, mean, inverse_std, relu ? output : at::Tensor(), bias});
    context->saved_data["residual"] = residual.has_value();
    context->saved_data["activation"] = static_cast<int64_t>(activation);
    return output;
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const Tensors saved = context->get_saved_variables();
    const at::Tensor& input = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor gradient = incoming_gradient(gradients[0]);
    const at::Tensor input_gradient = empty_images_like(input);
    const at::Tensor residual_gradient =
        context->saved_data["residual"].toBool() ? empty_images_like(input) : at::Tensor();
    const at::Tensor weight_gradient = at::empty_like(weight);
    const at::Tensor bias_gradient = at::empty_like(weight);
    const kernels::BatchNormBackward call{.gradient = gradient.data_ptr(),
                                          .input = input.data_ptr(),
                                          .rectified_output = data_or_null(saved[4]),
                                          .weight = weight.data_ptr<float>(),
                                          .bias = saved[5].data_ptr<float>(),
                                          .mean = saved[2].data_ptr<float>(),
                                          .inverse_std = saved[3].data_ptr<float>(),
                                          .input_gradient = input_gradient.data_ptr(),
                                          .residual_gradient = data_or_null(residual_gradient),
                                          .weight_gradient = weight_gradient.data_ptr<float>(),
                                          .bias_gradient = bias_gradient.data_ptr<float>()};
    input.is_cpu()
        ? kernels::batch_norm_backward(matrix_of(input), call,
                                       static_cast<Activation>(context->saved_data["activation"].toInt()))
        : cuda::batch_norm_backward(input, call);
    return {input_gradient, weight_gradient, bias_gradient, residual_gradient, {}, {}};
  }
};

class FusedBatchNorm : public Layer {
 public:
  FusedBatchNorm(std::shared_ptr<const BatchNorm> norm, Epilogue epilogue)
      : Layer("FusedBatchNorm"), norm_(std::move(norm)), epilogue_(epilogue) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = channels_last(inputs[0]);
    // The kernels read raw memory, and trust these.
    TORCH_CHECK(input.is_cuda() || input.scalar_type() == at::kFloat || input.scalar_type() == at::kBFloat16);
    TORCH_CHECK(input.size(1) == norm_->weight.numel() &&
                (!epilogue_.add || inputs[1].sizes() == input.sizes()));
    std::optional<at::Tensor> residual;
    if (epilogue_.add) {
      residual = channels_last(inputs[1].to(input.dtype()));
    }
    const Activation fused =
        kernels::has_kernel(epilogue_.activation) ? epilogue_.activation : Activation::kNone;
    return epilogue_.finish(
        BatchNormFunction::apply(input, norm_->weight, norm_->bias, residual, norm_.get(), fused), fused);
  }

 private:
  std::shared_ptr<const BatchNorm> norm_;
  Epilogue epilogue_;
};

}  // namespace

std::shared_ptr<const Layer> fuse_batch_norm(const Node& head, Epilogue epilogue,
                                             const Execution& execution) {
  auto norm = std::dynamic_pointer_cast<const BatchNorm>(head.layer);
  const Shape& shape = head.info.shape;
  // One pixel may come in a batch of one sample, which the plain layer refuses.
  if (!norm || !head.training || shape.size() != 4 || shape[2] * shape[3] == 1) {
    return nullptr;
  }
  if (execution.device.is_cpu() ? execution.dtype == at::kHalf
                                : !execution.device.is_cuda() || !cuda::fits_batch_norm(shape[1])) {
    return nullptr;
  }
  return std::make_shared<FusedBatchNorm>(std::move(norm), epilogue);
}

}  // namespace retort
