#include "runtime/onednn/planned_convolver.h"

#include "nn/simple_layers.h"
#include "runtime/onednn/convolution_plans.h"

namespace retort::onednn {
namespace {

// LibTorch takes over whatever has no plan.
class PlannedConvolver : public Convolver {
 public:
  PlannedConvolver(const ConvOptions& conv, bool fixed) : conv_(conv), plans_(conv, fixed) {}

  std::string name() const override { return "Planned"; }
  bool fuses(Activation activation) const override { return ConvolutionPlans::fuses(activation); }

  at::Tensor forward(const at::Tensor& input, const at::Tensor& weight,
                     const ConvolutionFinish& finish) override {
    at::Tensor output = plans_.forward(input, weight, finish, input.scalar_type());
    if (output.defined()) {
      return output;
    }
    const auto cast = [&](const at::Tensor& tensor) {
      return tensor.defined() ? tensor.to(input.dtype()) : tensor;
    };
    output = at::conv2d(input, cast(weight), cast(finish.bias), conv_.stride, conv_.padding, conv_.dilation,
                        conv_.groups);
    output = finish.residual.defined() ? output.add_(finish.residual) : output;
    return activate(output, finish.activation);
  }

  at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& gradient) override {
    const at::Tensor result = plans_.input_gradient(input, weight, gradient);
    return result.defined() ? result : unplanned_gradient<0>(input, weight, gradient);
  }

  at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                             const at::Tensor& gradient) override {
    const at::Tensor result = plans_.weight_gradient(input, weight, gradient);
    return result.defined() ? result : unplanned_gradient<1>(input, weight, gradient).to(at::kFloat);
  }

 private:
  template <size_t Operand>
  at::Tensor unplanned_gradient(const at::Tensor& input, const at::Tensor& weight,
                                const at::Tensor& gradient) const {
    return std::get<Operand>(at::convolution_backward(
        gradient, input, weight.to(input.dtype()), std::nullopt, conv_.stride, conv_.padding, conv_.dilation,
        /*transposed=*/false, {0, 0}, conv_.groups, {Operand == 0, Operand == 1, false}));
  }

  ConvOptions conv_;
  ConvolutionPlans plans_;
};

}  // namespace

c10::intrusive_ptr<Convolver> planned_convolver(const ConvOptions& conv, bool fixed) {
  return c10::make_intrusive<PlannedConvolver>(conv, fixed);
}

}  // namespace retort::onednn
