#include "runtime/onednn/int8_layers.h"

#include "core/error.h"
#include "runtime/kernel_calls.h"
#include "runtime/onednn/convolution_plans.h"

namespace retort::onednn {
namespace {

// Without VNNI, a CPU adds pairs of products in 16 bits, which 2 * 255 * 127 would saturate. All CPUs take
// the same weights, so that they give the same results.
constexpr double kLargestWeight = 63;

class Quantizer : public Layer {
 public:
  explicit Quantizer(const Coding& output)
      : Layer("Quantizer"), dtype_(output.dtype), scale_(add_buffer("scale", at::full({1}, output.scale))) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = channels_last(inputs[0].to(at::kFloat));
    at::Tensor output = empty_images(input.sizes(), dtype_);
    dnnl::primitive_attr attributes = default_attributes();
    attributes.set_scales_mask(DNNL_ARG_DST, 0);
    const dnnl::memory from = view_images(input);
    const dnnl::memory to = view_images(output);
    // A copy takes microseconds to plan again.
    plan_copy(from.get_desc(), to.get_desc(), attributes)
        .run({{DNNL_ARG_FROM, from},
              {DNNL_ARG_TO, to},
              {DNNL_ARG_ATTR_SCALES | DNNL_ARG_DST, view_strided(scale_)}});
    return output;
  }

 private:
  c10::ScalarType dtype_;
  at::Tensor scale_;
};

class Int8Convolution : public Layer {
 public:
  Int8Convolution(const Conv2d& conv, Epilogue epilogue, const ConvolutionCodings& codings)
      : Layer("Int8Convolution"),
        options_(conv.options),
        epilogue_(epilogue),
        codings_(codings),
        plans_(conv.options, /*fixed=*/true) {
    const at::NoGradGuard no_gradients;
    const at::Tensor largest = conv.weight.abs().amax({1, 2, 3});
    const at::Tensor steps = at::where(largest > 0, largest / kLargestWeight, 1.0);
    // Without VNNI, oneDNN halves the weights for a signed input. Even ones lose nothing by that.
    const int spacing = codings.input.dtype == at::kChar ? 2 : 1;
    weight_ = add_buffer(
        "weight", ((conv.weight / steps.view({-1, 1, 1, 1})).round() * spacing).to(at::kChar).contiguous());
    // oneDNN adds the residual as it is stored, so all else is counted in the residual's steps.
    const double unit = codings.residual.scale;
    bias_ = conv.bias.defined() ? add_buffer("bias", conv.bias / unit) : at::Tensor();
    scales_ = {add_buffer("channel_scales", steps * (codings.input.scale / unit / spacing)),
               add_buffer("output_scale", at::full({1}, codings.output.scale / unit))};
  }

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor input = channels_last(inputs[0]);
    TORCH_CHECK(input.size(1) == options_.in_channels && input.scalar_type() == codings_.input.dtype);
    const Shape shape = output_shape(options_, input.sizes());
    const at::Tensor residual =
        epilogue_.add ? channels_last(inputs[1].to(codings_.residual.dtype).expand(shape)) : at::Tensor();
    at::Tensor output = plans_.forward(input, weight_, {bias_, residual, epilogue_.activation},
                                       codings_.output.dtype, scales_);
    if (!output.defined()) {
      throw Mistake(fmt::format("oneDNN has no int8 kernel on this CPU for a convolution from {} to {}",
                                input.sizes().vec(), shape));
    }
    return output;
  }

 private:
  ConvOptions options_;
  Epilogue epilogue_;
  ConvolutionCodings codings_;
  mutable ConvolutionPlans plans_;
  at::Tensor weight_;
  at::Tensor bias_;
  Scales scales_;
};

}  // namespace

std::shared_ptr<const Layer> quantizer(const Coding& output) { return std::make_shared<Quantizer>(output); }

std::shared_ptr<const Layer> int8_convolution(const Conv2d& conv, Epilogue epilogue,
                                              const ConvolutionCodings& codings) {
  return std::make_shared<Int8Convolution>(conv, epilogue, codings);
}

}  // namespace retort::onednn
