#pragma once

#include <map>
#include <optional>

#include "runtime/convolver.h"
#include "runtime/onednn/primitives.h"

namespace retort::onednn {

// output = relu(sum * channels + bias + residual) / output. Both are undefined in floating point.
struct Scales {
  at::Tensor channels = {};
  at::Tensor output = {};
};

// One convolution's primitives in any type, each planned once for each shape of input. Between calls only
// that shape, the tensors' values and the number of threads may change. A result is undefined where oneDNN
// has no fast kernel.
class ConvolutionPlans {
 public:
  // A fixed convolution's weight is packed once.
  ConvolutionPlans(ConvOptions conv, bool fixed) : conv_(std::move(conv)), fixed_(fixed) {}

  static bool fuses(Activation activation);

  at::Tensor forward(const at::Tensor& input, const at::Tensor& weight, const ConvolutionFinish& finish,
                     c10::ScalarType output_type, const Scales& scales = {});
  at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& gradient);
  at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight, const at::Tensor& gradient);

 private:
  enum class Result : uint8_t { kOutput, kInputGradient, kWeightGradient };

  struct Plan {
    Primitive convolution;
    // The weight as the convolution reads it, or its gradient as that is written, and the copy to or from it.
    Layout packed;
    Primitive copy;
  };

  // Null where there is no fast kernel.
  const Plan* plan_for(Result result, const at::Tensor& input, const at::Tensor& weight,
                       const std::function<dnnl::primitive_desc()>& describe);
  dnnl::convolution_forward::primitive_desc describe_forward(const at::Tensor& input,
                                                             c10::ScalarType output_type, const Layout& bias,
                                                             const dnnl::primitive_attr& attributes) const;
  template <class Backward>
  dnnl::primitive_desc describe_backward(const at::Tensor& input, c10::ScalarType weight_type) const;
  // Leaves the layout to oneDNN.
  Layout any_weight_layout(c10::ScalarType dtype) const;
  dnnl::memory::dims gaps() const { return {conv_.dilation[0] - 1, conv_.dilation[1] - 1}; }
  dnnl::memory view_weight(const at::Tensor& weight) const;
  dnnl::memory pack(const Plan& plan, const at::Tensor& weight);

  ConvOptions conv_;
  bool fixed_;
  // By the input's shape, the weight's strides and the number of threads.
  std::map<std::tuple<Result, Shape, Shape, int>, std::optional<Plan>> plans_;
  // A fixed weight, in each layout that a plan has asked for.
  std::vector<dnnl::memory> packed_weights_;
};

}  // namespace retort::onednn
