#include "runtime/packed_convolution.h"

#include "nn/weighted_layers.h"
#include "passes/readers.h"
#include "runtime/kernel_calls.h"
#include "runtime/operators.h"

namespace retort {
namespace {

class PackedConvolution : public Layer {
 public:
  PackedConvolution(const Conv2d& conv, Epilogue epilogue, Precision precision)
      : Layer("PackedConvolution"),
        options_(conv.options),
        epilogue_(epilogue),
        precision_(precision),
        weight_(precision.operand(conv.weight.detach())),
        bias_(conv.bias.defined() ? c10::IValue(precision.operand(conv.bias.detach())) : c10::IValue()) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    static const auto kPack = find_operator("mkldnn::_reorder_convolution_weight");
    static const auto kConvolve = find_operator("mkldnn::_convolution_pointwise");
    static const auto kConvolveAndAdd = find_operator("mkldnn::_convolution_pointwise", "binary");
    const ConvOptions& conv = options_;
    const at::Tensor input = in_working_form(inputs[0]);
    if (!weight_.is_mkldnn()) {  // The best packing depends on the input's size.
      weight_ = call_operator(kPack,
                              {weight_, conv.padding, conv.stride, conv.dilation, conv.groups, input.sizes()})
                    .toTensor();
    }
    const c10::IValue none;
    const c10::IValue no_scalars = c10::List<std::optional<at::Scalar>>();
    // oneDNN's ReLU turns a NaN into zero, which would hide an overflow. bf16 has the range not to overflow,
    // and gains the most from fusing.
    const bool fuses_relu = epilogue_.rectifies() && precision_.arithmetic == at::kBFloat16;
    // The two operators spell "no activation" differently.
    const c10::IValue activation = fuses_relu ? "relu" : epilogue_.add ? none : c10::IValue("none");
    const c10::IValue sums =
        epilogue_.add ? call_operator(kConvolveAndAdd, {input, in_working_form(inputs[1]), weight_, bias_,
                                                        conv.padding, conv.stride, conv.dilation, conv.groups,
                                                        "add", none, activation, no_scalars, none})
                      : call_operator(kConvolve, {input, weight_, bias_, conv.padding, conv.stride,
                                                  conv.dilation, conv.groups, activation, no_scalars, none});
    if (epilogue_.rectifies()) {
      return precision_.result(fuses_relu ? sums.toTensor() : sums.toTensor().relu_());
    }
    return precision_.result(activate(sums.toTensor(), epilogue_.activation));
  }

 private:
  at::Tensor in_working_form(const at::Tensor& tensor) const {
    return channels_last(precision_.operand(tensor));
  }

  ConvOptions options_;
  Epilogue epilogue_;
  Precision precision_;
  mutable at::Tensor weight_;
  c10::IValue bias_;
};

}  // namespace

std::shared_ptr<const Layer> packed_convolution(const Node& head, Epilogue epilogue, Precision precision) {
  const auto* conv = head.layer_as<Conv2d>();
  if (conv == nullptr || !is_fixed(head) || !onednn_supports(precision.arithmetic)) {
    return nullptr;
  }
  return std::make_shared<PackedConvolution>(*conv, epilogue, precision);
}

}  // namespace retort
