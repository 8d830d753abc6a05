#include "runtime/winograd_convolution.h"

#include <torch/csrc/autograd/custom_function.h>

#include "core/arithmetic.h"
#include "nn/weighted_layers.h"
#include "passes/readers.h"
#include "runtime/kernel_calls.h"
#include "runtime/kernels/winograd.h"

namespace retort {
namespace {

namespace winograd = kernels::winograd;
using torch::autograd::AutogradContext;

winograd::Filters filters_of(const at::Tensor& weight) {
  return {weight.data_ptr<float>(), weight.size(0),   weight.size(1),  weight.stride(0),
          weight.stride(1),         weight.stride(2), weight.stride(3)};
}

at::Tensor convolve(const at::Tensor& input, const c10::DataPtr& packed, int64_t channels,
                    const winograd::Finish& finish) {
  at::Tensor output = empty_images({input.size(0), channels, input.size(2), input.size(3)}, input.options());
  winograd::convolve(images_of(input), packed, finish, images_of(output));
  return output;
}

struct WinogradFunction : torch::autograd::Function<WinogradFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight) {
    context->save_for_backward({input, weight});
    return convolve(input, winograd::pack(filters_of(weight)), weight.size(0), {});
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const Tensors saved = context->get_saved_variables();
    const at::Tensor& input = saved[0];
    const at::Tensor& weight = saved[1];
    const at::Tensor gradient = incoming_gradient(gradients[0]);
    Tensors results(2);
    if (context->needs_input_grad(1)) {
      results[1] = at::empty_like(weight);
      winograd::filter_gradient(images_of(input), images_of(gradient), filters_of(results[1]));
    }
    if (context->needs_input_grad(0)) {
      results[0] = convolve(gradient, winograd::pack(filters_of(weight).reversed()), input.size(1), {});
    }
    return results;
  }
};

class WinogradConvolution : public Layer {
 public:
  WinogradConvolution(std::shared_ptr<const Conv2d> conv, Epilogue epilogue, Precision precision, bool fixed)
      : Layer("WinogradConvolution"), conv_(std::move(conv)), epilogue_(epilogue), precision_(precision) {
    if (fixed) {
      packed_ = winograd::pack(filters_of(precision_.operand(conv_->weight.detach())));
    }
  }

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = channels_last(precision_.operand(inputs[0]));
    const at::Tensor bias = precision_.operand(conv_->bias);
    const int64_t channels = conv_->options.out_channels;
    TORCH_CHECK(input.size(1) == conv_->options.in_channels);
    if (!packed_) {
      const at::Tensor sums = WinogradFunction::apply(input, precision_.operand(conv_->weight));
      return epilogue_.apply(precision_.result(bias.defined() ? sums + bias.view({-1, 1, 1}) : sums), inputs);
    }
    const at::Tensor residual = epilogue_.add ? channels_last(precision_.operand(inputs[1]).expand(
                                                    {input.size(0), channels, input.size(2), input.size(3)}))
                                              : at::Tensor();
    return precision_.result(
        convolve(input, packed_, channels,
                 {data_or_null<float>(bias), data_or_null<float>(residual), epilogue_.relu}));
  }

 private:
  std::shared_ptr<const Conv2d> conv_;
  Epilogue epilogue_;
  Precision precision_;
  // Null unless the node is fixed.
  c10::DataPtr packed_;
};

bool kernel_fits(const ConvOptions& conv) {
  const Shape ones{1, 1};
  return conv.kernel_size == Shape{3, 3} && conv.stride == ones && conv.padding == ones &&
         conv.dilation == ones && conv.groups == 1 && conv.in_channels % kernels::kGroup == 0 &&
         conv.out_channels % kernels::kGroup == 0;
}

// Tiles that overhang the image cost as much as whole ones.
bool fills_half_its_tiles(const Shape& shape) {
  const auto covered = [](int64_t pixels) { return divide_up(pixels, winograd::kTile) * winograd::kTile; };
  return 2 * shape[2] * shape[3] >= covered(shape[2]) * covered(shape[3]);
}

}  // namespace

std::shared_ptr<const Layer> winograd_convolution(const Node& head, Epilogue epilogue, Precision precision) {
  auto conv = std::dynamic_pointer_cast<const Conv2d>(head.layer);
  if (!conv || precision.arithmetic != at::kFloat || !kernels::has_avx2() || !kernel_fits(conv->options) ||
      !fills_half_its_tiles(head.info.shape)) {
    return nullptr;
  }
  return std::make_shared<WinogradConvolution>(std::move(conv), epilogue, precision, is_fixed(head));
}

}  // namespace retort
