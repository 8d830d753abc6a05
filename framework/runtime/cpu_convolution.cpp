#include "runtime/cpu_convolution.h"

#include <torch/csrc/autograd/custom_function.h>

#include "passes/readers.h"
#include "runtime/depthwise_convolver.h"
#include "runtime/kernel_calls.h"
#include "runtime/onednn/planned_convolver.h"
#include "runtime/patch_convolver.h"
#include "runtime/winograd_convolver.h"

namespace retort {
namespace {

using torch::autograd::AutogradContext;

struct ConvolutionFunction : torch::autograd::Function<ConvolutionFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, const at::Tensor& weight,
                            const std::optional<at::Tensor>& bias,
                            const c10::intrusive_ptr<Convolver>& convolver) {
    context->save_for_backward({input, weight});
    context->saved_data["convolver"] = c10::IValue::make_capsule(convolver);
    context->saved_data["bias"] = bias.has_value();
    return convolver->forward(input, weight, {.bias = bias.value_or(at::Tensor())});
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const Tensors saved = context->get_saved_variables();
    const auto convolver =
        c10::static_intrusive_pointer_cast<Convolver>(context->saved_data["convolver"].toCapsule());
    const at::Tensor gradient = incoming_gradient(gradients[0]);
    Tensors results(4);
    if (context->saved_data["bias"].toBool() && context->needs_input_grad(2)) {
      results[2] = gradient.sum({0, 2, 3}, /*keepdim=*/false, at::kFloat);
    }
    if (context->needs_input_grad(1)) {
      results[1] = convolver->weight_gradient(saved[0], saved[1], gradient);
    }
    if (context->needs_input_grad(0)) {
      results[0] = convolver->input_gradient(saved[0], saved[1], gradient);
    }
    return results;
  }
};

class CpuConvolution : public Layer {
 public:
  CpuConvolution(std::shared_ptr<const Conv2d> conv, c10::intrusive_ptr<Convolver> convolver,
                 Epilogue epilogue, Precision precision, bool fixed)
      : Layer(convolver->name() + "Convolution"),
        conv_(std::move(conv)),
        convolver_(std::move(convolver)),
        epilogue_(epilogue),
        precision_(precision) {
    if (fixed) {
      const at::NoGradGuard no_gradients;
      fixed_weight_ = weight();
      fixed_bias_ = bias();
    }
  }

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = channels_last(precision_.operand(inputs[0]));
    TORCH_CHECK(input.size(1) == conv_->options.in_channels);
    if (!fixed_weight_.defined()) {
      const auto offsets = conv_->bias.defined() ? std::optional(bias()) : std::nullopt;
      return epilogue_.apply(
          precision_.result(ConvolutionFunction::apply(input, weight(), offsets, convolver_)), inputs);
    }
    const at::Tensor residual =
        epilogue_.add
            ? channels_last(precision_.operand(inputs[1]).expand(output_shape(conv_->options, input.sizes())))
            : at::Tensor();
    const Activation fused =
        convolver_->fuses(epilogue_.activation) ? epilogue_.activation : Activation::kNone;
    return precision_.result(
        epilogue_.finish(convolver_->forward(input, fixed_weight_, {fixed_bias_, residual, fused}), fused));
  }

 private:
  // A convolver that computes in the reduced type rounds the weight as it packs it.
  at::Tensor weight() const {
    return precision_.is_emulated() ? precision_.operand(conv_->weight) : conv_->weight;
  }
  at::Tensor bias() const {
    return conv_->bias.defined() ? precision_.operand(conv_->bias).to(at::kFloat) : at::Tensor();
  }

  std::shared_ptr<const Conv2d> conv_;
  c10::intrusive_ptr<Convolver> convolver_;
  Epilogue epilogue_;
  Precision precision_;
  // Undefined unless the node is fixed.
  at::Tensor fixed_weight_;
  at::Tensor fixed_bias_;
};

c10::intrusive_ptr<Convolver> choose_convolver(const ConvOptions& conv, const Node& head,
                                               Precision precision) {
  const bool fixed = is_fixed(head);
  auto planned = onednn::planned_convolver(conv, fixed);
  if (precision.arithmetic != at::kFloat) {
    return planned;
  }
  for (const auto& own : {winograd_convolver(conv, head.info.shape, fixed), depthwise_convolver(conv, fixed),
                          patch_convolver(conv, fixed, planned)}) {
    if (own) {
      return own;
    }
  }
  return planned;
}

}  // namespace

std::shared_ptr<const Layer> cpu_convolution(const Node& head, Epilogue epilogue, Precision precision) {
  auto conv = std::dynamic_pointer_cast<const Conv2d>(head.layer);
  if (!conv) {
    return nullptr;
  }
  const bool fixed = is_fixed(head);
  const auto convolver = choose_convolver(conv->options, head, precision);
  return convolver ? std::make_shared<CpuConvolution>(std::move(conv), convolver, epilogue, precision, fixed)
                   : nullptr;
}

}  // namespace retort
