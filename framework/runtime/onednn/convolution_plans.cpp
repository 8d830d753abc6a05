#include "runtime/onednn/convolution_plans.h"

#include <ATen/Parallel.h>

#include "runtime/kernel_calls.h"

namespace retort::onednn {
namespace {

constexpr auto kDirect = dnnl::algorithm::convolution_direct;
constexpr int kResidual = DNNL_ARG_ATTR_MULTIPLE_POST_OP(0) | DNNL_ARG_SRC_1;
constexpr int kChannelScales = DNNL_ARG_ATTR_SCALES | DNNL_ARG_WEIGHTS;
constexpr int kOutputScale = DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST;

// Whether oneDNN generates a kernel for the shape. Its others are either slow or call its GEMM, which cannot
// start beside LibTorch's copy of oneDNN (see third_party/onednn.cmake).
bool has_fast_kernel(const dnnl::primitive_desc& description) {
  const std::string_view name = description ? description.impl_info_str() : "";
  return name.starts_with("jit") || name.starts_with("br");
}

struct Elementwise {
  dnnl::algorithm algorithm;
  float alpha = 0;
  float beta = 0;
};

// Each keeps a NaN. oneDNN's ReLU and clipping turn it into a number, which would hide an overflow.
std::optional<Elementwise> elementwise_for(Activation activation) {
  using enum dnnl::algorithm;
  switch (activation) {
    case Activation::kRelu:
      return Elementwise{eltwise_hardswish, 0x1p127F};  // x * clamp(x * 2^127, 0, 1)
    case Activation::kHardswish:
      return Elementwise{eltwise_hardswish, 1 / 6.0F, 0.5F};
    case Activation::kSilu:
      return Elementwise{eltwise_swish, 1};
    case Activation::kGelu:
      return Elementwise{eltwise_gelu_erf};
    default:
      return std::nullopt;
  }
}

dnnl::post_ops post_operations(const ConvolutionFinish& finish, bool is_integer) {
  dnnl::post_ops operations;
  if (finish.residual.defined()) {
    operations.append_binary(dnnl::algorithm::binary_add, view_images(finish.residual).get_desc());
  }
  if (finish.activation == Activation::kRelu && is_integer) {
    operations.append_eltwise(dnnl::algorithm::eltwise_relu, 0, 0);
  } else if (const auto elementwise = elementwise_for(finish.activation)) {
    operations.append_eltwise(elementwise->algorithm, elementwise->alpha, elementwise->beta);
  }
  return operations;
}

}  // namespace

bool ConvolutionPlans::fuses(Activation activation) { return elementwise_for(activation).has_value(); }

at::Tensor ConvolutionPlans::forward(const at::Tensor& input, const at::Tensor& weight,
                                     const ConvolutionFinish& finish, c10::ScalarType output_type,
                                     const Scales& scales) {
  const Plan* plan = plan_for(Result::kOutput, input, weight, [&] {
    dnnl::primitive_attr attributes = default_attributes();
    attributes.set_post_ops(post_operations(finish, scales.output.defined()));
    if (scales.output.defined()) {
      attributes.set_scales_mask(DNNL_ARG_WEIGHTS, conv_.groups > 1 ? 0b11 : 0b1);
      attributes.set_scales_mask(DNNL_ARG_DST, 0);
    }
    return describe_forward(input, output_type,
                            finish.bias.defined() ? strided_layout(finish.bias) : Layout(), attributes);
  });
  if (plan == nullptr) {
    return {};
  }
  at::Tensor output = empty_images(output_shape(conv_, input.sizes()), output_type);
  Arguments arguments{{DNNL_ARG_SRC, view_images(input)},
                      {DNNL_ARG_WEIGHTS, pack(*plan, weight)},
                      {DNNL_ARG_DST, view_images(output)}};
  if (finish.bias.defined()) {
    arguments[DNNL_ARG_BIAS] = view_strided(finish.bias);
  }
  if (finish.residual.defined()) {
    arguments[kResidual] = view_images(finish.residual);
  }
  if (scales.output.defined()) {
    arguments[kChannelScales] = view_strided(scales.channels);
    arguments[kOutputScale] = view_strided(scales.output);
  }
  plan->convolution.run(std::move(arguments));
  return output;
}

at::Tensor ConvolutionPlans::input_gradient(const at::Tensor& input, const at::Tensor& weight,
                                            const at::Tensor& gradient) {
  const Plan* plan = plan_for(Result::kInputGradient, input, weight, [&] {
    return describe_backward<dnnl::convolution_backward_data>(input, input.scalar_type());
  });
  if (plan == nullptr) {
    return {};
  }
  at::Tensor result = empty_images_like(input);
  plan->convolution.run({{DNNL_ARG_DIFF_DST, view_images(gradient)},
                         {DNNL_ARG_WEIGHTS, pack(*plan, weight)},
                         {DNNL_ARG_DIFF_SRC, view_images(result)}});
  return result;
}

at::Tensor ConvolutionPlans::weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                                             const at::Tensor& gradient) {
  at::Tensor result = at::empty_like(weight);
  const Plan* plan = plan_for(Result::kWeightGradient, input, result, [&] {
    return describe_backward<dnnl::convolution_backward_weights>(input, at::kFloat);
  });
  if (plan == nullptr) {
    return {};
  }
  const dnnl::memory packed(plan->packed, engine());
  plan->convolution.run({{DNNL_ARG_SRC, view_images(input)},
                         {DNNL_ARG_DIFF_DST, view_images(gradient)},
                         {DNNL_ARG_DIFF_WEIGHTS, packed}});
  plan->copy.run({{DNNL_ARG_FROM, packed}, {DNNL_ARG_TO, view_weight(result)}});
  return result;
}

const ConvolutionPlans::Plan* ConvolutionPlans::plan_for(
    Result result, const at::Tensor& input, const at::Tensor& weight,
    const std::function<dnnl::primitive_desc()>& describe) {
  const std::tuple key(result, input.sizes().vec(), weight.strides().vec(), at::get_num_threads());
  auto found = plans_.find(key);
  if (found == plans_.end()) {
    std::optional<Plan> plan;
    if (const dnnl::primitive_desc description = describe(); has_fast_kernel(description)) {
      const Layout plain = view_weight(weight).get_desc();
      const bool writes = result == Result::kWeightGradient;
      const Layout packed = writes ? description.diff_weights_desc(0) : description.weights_desc(0);
      plan = {Primitive(description), packed, writes ? plan_copy(packed, plain) : plan_copy(plain, packed)};
    }
    found = plans_.emplace(key, std::move(plan)).first;
  }
  return found->second ? &*found->second : nullptr;
}

dnnl::convolution_forward::primitive_desc ConvolutionPlans::describe_forward(
    const at::Tensor& input, c10::ScalarType output_type, const Layout& bias,
    const dnnl::primitive_attr& attributes) const {
  return {engine(),
          fixed_ ? dnnl::prop_kind::forward_inference : dnnl::prop_kind::forward_training,
          kDirect,
          image_layout(input.sizes(), input.scalar_type()),
          any_weight_layout(input.is_floating_point() ? input.scalar_type() : at::kChar),
          bias,
          image_layout(output_shape(conv_, input.sizes()), output_type),
          conv_.stride,
          gaps(),
          conv_.padding,
          conv_.padding,
          attributes,
          /*allow_empty=*/true};
}

template <class Backward>
dnnl::primitive_desc ConvolutionPlans::describe_backward(const at::Tensor& input,
                                                         c10::ScalarType weight_type) const {
  const auto forward = describe_forward(input, input.scalar_type(), {}, default_attributes());
  if (!forward) {
    return {};
  }
  return typename Backward::primitive_desc(
      engine(), kDirect, forward.src_desc(), any_weight_layout(weight_type), forward.dst_desc(), conv_.stride,
      gaps(), conv_.padding, conv_.padding, forward, default_attributes(), /*allow_empty=*/true);
}

Layout ConvolutionPlans::any_weight_layout(c10::ScalarType dtype) const {
  Shape shape{conv_.out_channels / conv_.groups, conv_.in_channels / conv_.groups, conv_.kernel_size[0],
              conv_.kernel_size[1]};
  if (conv_.groups > 1) {
    shape.insert(shape.begin(), conv_.groups);
  }
  return {shape, type_of(dtype), dnnl::memory::format_tag::any};
}

dnnl::memory ConvolutionPlans::view_weight(const at::Tensor& weight) const {
  return view_strided(conv_.groups > 1 ? weight.unflatten(0, {conv_.groups, -1}) : weight);
}

dnnl::memory ConvolutionPlans::pack(const Plan& plan, const at::Tensor& weight) {
  const auto kept = std::ranges::find(packed_weights_, plan.packed, &dnnl::memory::get_desc);
  if (kept != packed_weights_.end()) {
    return *kept;
  }
  dnnl::memory packed(plan.packed, engine());
  plan.copy.run({{DNNL_ARG_FROM, view_weight(weight)}, {DNNL_ARG_TO, packed}});
  if (fixed_) {
    packed_weights_.push_back(packed);
  }
  return packed;
}

}  // namespace retort::onednn
