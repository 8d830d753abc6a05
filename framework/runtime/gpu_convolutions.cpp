#include "runtime/gpu_convolutions.h"

#include <torch/csrc/autograd/custom_function.h>

#include "core/streams.h"
#include "nn/weighted_layers.h"
#include "passes/readers.h"
#include "runtime/kernel_calls.h"

namespace retort {
namespace {

using torch::autograd::AutogradContext;

// Larger inputs fill the GPU by themselves, and another stream would only hold on to their memory.
bool is_worth_overlapping(const at::Tensor& input) { return input.numel() <= int64_t{1} << 23U; }

class FixedGpuConvolution : public Layer {
 public:
  FixedGpuConvolution(std::shared_ptr<const Conv2d> conv, Epilogue epilogue, c10::ScalarType dtype)
      : Layer("FixedGpuConvolution"),
        conv_(std::move(conv)),
        epilogue_(epilogue),
        weight_(conv_->weight.detach().to(dtype)),
        bias_(conv_->bias.defined() ? conv_->bias.detach().to(dtype) : at::Tensor()) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = in_working_form(inputs[0]);
    if (!is_fused()) {
      return epilogue_.apply(conv_->compute_with(input, weight_, bias_), inputs);
    }
    const ConvOptions& conv = conv_->options;
    return epilogue_.add
               ? at::cudnn_convolution_add_relu(input, weight_, in_working_form(inputs[1]), 1, bias_,
                                                conv.stride, conv.padding, conv.dilation, conv.groups)
               : at::cudnn_convolution_relu(input, weight_, bias_, conv.stride, conv.padding, conv.dilation,
                                            conv.groups);
  }

 private:
  at::Tensor in_working_form(const at::Tensor& tensor) const {
    return channels_last(tensor.to(weight_.dtype()));
  }

  // cuDNN's fused kernels want channels in eights. Their ReLU may hide the NaN that fp16 overflows into.
  bool is_fused() const {
    const ConvOptions& conv = conv_->options;
    return epilogue_.rectifies() && weight_.is_cuda() && weight_.scalar_type() != at::kHalf &&
           bias_.defined() && conv.groups == 1 && conv.in_channels % 8 == 0 && conv.out_channels % 8 == 0;
  }

  std::shared_ptr<const Conv2d> conv_;
  Epilogue epilogue_;
  at::Tensor weight_;
  at::Tensor bias_;
};

// A convolution that has been computed outside autograd.
struct Convolved {
  const ConvOptions* options;
  at::Tensor input;
  at::Tensor weight;
  at::Tensor output;

  at::Tensor save_in(AutogradContext* context) const {
    context->save_for_backward({input, weight});
    context->saved_data["geometry"] =
        std::tuple(options->stride, options->padding, options->dilation, options->groups);
    return output.detach();
  }

  // Of the input, the weight and the bias, as far as they are wanted.
  static std::tuple<at::Tensor, at::Tensor, at::Tensor> gradients(AutogradContext* context,
                                                                  const at::Tensor& gradient,
                                                                  std::array<bool, 3> wanted) {
    const Tensors saved = context->get_saved_variables();
    const auto [stride, padding, dilation, groups] =
        context->saved_data["geometry"].to<std::tuple<Shape, Shape, Shape, int64_t>>();
    return at::convolution_backward(incoming_gradient(gradient), saved[0], saved[1], Shape{saved[1].size(0)},
                                    stride, padding, dilation, /*transposed=*/false, {0, 0}, groups, wanted);
  }
};

// Autograd runs a node's backward pass on the stream of its forward pass, and orders the streams. So a
// convolution is two nodes. This one stands for the weights' part in the output.
struct WeightsPart : torch::autograd::Function<WeightsPart> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& /*weight*/,
                            const std::optional<at::Tensor>& bias, const Convolved* convolved) {
    context->saved_data["bias"] = bias.has_value();
    return convolved->save_in(context);
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const bool wants_bias = context->saved_data["bias"].toBool() && context->needs_input_grad(1);
    const at::Tensor input = context->get_saved_variables()[0];
    // The input belongs to another stream, which must not reuse its memory yet.
    input.record_stream(current_stream(gradients[0].device()));
    // Were this the last use of the gradient, autograd would add to it in place while this stream reads it.
    if (is_worth_overlapping(input)) {
      context->saved_data["gradient"] = gradients[0];
    }
    const auto [unused, weight, bias] =
        Convolved::gradients(context, gradients[0], {false, context->needs_input_grad(0), wants_bias});
    return {weight, bias, {}};  // Autograd widens them to the weights' type.
  }
};

struct InputPart : torch::autograd::Function<InputPart> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& /*input*/,
                            const at::Tensor& /*weights_part*/, const Convolved* convolved) {
    return convolved->save_in(context);
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    return {context->needs_input_grad(0)
                ? std::get<0>(Convolved::gradients(context, gradients[0], {true, false, false}))
                : at::Tensor(),
            gradients[0],
            {}};
  }
};

class TrainedGpuConvolution : public Layer {
 public:
  TrainedGpuConvolution(std::shared_ptr<const Conv2d> conv, Epilogue epilogue, Tensors casts, Lane lane)
      : Layer("TrainedGpuConvolution"),
        conv_(std::move(conv)),
        epilogue_(epilogue),
        casts_(std::move(casts)),
        lane_(lane) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = inputs[0].to(casts_[0].dtype());
    const Convolved convolved{&conv_->options, input.detach(), casts_[0],
                              conv_->compute_with(input.detach(), casts_[0], casts_[1])};
    return epilogue_.apply(InputPart::apply(input, weights_part(convolved), &convolved), inputs);
  }

 private:
  at::Tensor weights_part(const Convolved& convolved) const {
    c10::OptionalStreamGuard aside;
    if (is_worth_overlapping(convolved.input)) {
      aside.reset_stream(stream_of(convolved.input.device(), lane_));
    }
    return WeightsPart::apply(conv_->weight,
                              conv_->bias.defined() ? std::optional(conv_->bias) : std::nullopt, &convolved);
  }

  std::shared_ptr<const Conv2d> conv_;
  Epilogue epilogue_;
  // Of the weight and the bias.
  Tensors casts_;
  Lane lane_;
};

}  // namespace

std::shared_ptr<const Layer> GpuConvolutions::offer(const Node& head, Epilogue epilogue) {
  const auto conv = std::dynamic_pointer_cast<const Conv2d>(head.layer);
  if (conv && is_fixed(head)) {
    return std::make_shared<FixedGpuConvolution>(conv, epilogue, dtype_);
  }
  if (!conv || !head.needs_gradient) {
    return nullptr;
  }
  const size_t number = numbers_.try_emplace(conv.get(), numbers_.size()).first->second;
  return std::make_shared<TrainedGpuConvolution>(
      conv, epilogue, Tensors{cast_before_each_run(conv->weight), cast_before_each_run(conv->bias)},
      number % 2 == 0 ? Lane::kEvenWeightGradients : Lane::kOddWeightGradients);
}

at::Tensor GpuConvolutions::cast_before_each_run(const at::Tensor& weight) {
  if (!weight.defined()) {
    return {};
  }
  if (weight.scalar_type() == dtype_) {
    return weight.detach();
  }
  weights_.push_back(weight.detach());
  return casts_.emplace_back(at::empty_like(weights_.back(), dtype_));
}

void GpuConvolutions::cast_weights() const {
  if (!casts_.empty()) {
    at::_foreach_copy_(casts_, weights_);
  }
}

}  // namespace retort
