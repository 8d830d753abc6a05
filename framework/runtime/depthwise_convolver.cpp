#include "runtime/depthwise_convolver.h"

#include "runtime/kernel_calls.h"
#include "runtime/kernels/depthwise.h"

namespace retort {
namespace {

class DepthwiseConvolver : public Convolver {
 public:
  DepthwiseConvolver(ConvOptions conv, kernels::Windows windows)
      : conv_(std::move(conv)), windows_(windows) {}

  std::string name() const override { return "Depthwise"; }

  at::Tensor forward(const at::Tensor& input, const at::Tensor& weight,
                     const ConvolutionFinish& finish) override {
    at::Tensor output = empty_images(output_shape(conv_, input.sizes()), input.options());
    kernels::depthwise::convolve(images_of(input), windows_, filters_of(weight).data_ptr<float>(),
                                 images_of(output));
    return finish.bias.defined() ? output.add_(finish.bias.view({-1, 1, 1})) : output;
  }

  at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& gradient) override {
    at::Tensor result = empty_images_like(input);
    kernels::depthwise::input_gradient(images_of(gradient), windows_, filters_of(weight).data_ptr<float>(),
                                       images_of(result));
    return result;
  }

  at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                             const at::Tensor& gradient) override {
    const at::Tensor filters = at::empty({1, windows_.size, windows_.size, weight.size(0)});
    kernels::depthwise::filter_gradient(images_of(input), windows_, images_of(gradient),
                                        filters.data_ptr<float>());
    return at::empty_like(weight).copy_(filters.movedim(3, 0));
  }

 private:
  static at::Tensor filters_of(const at::Tensor& weight) { return weight.movedim(0, 3).contiguous(); }

  ConvOptions conv_;
  kernels::Windows windows_;
};

}  // namespace

c10::intrusive_ptr<Convolver> depthwise_convolver(const ConvOptions& conv, bool fixed) {
  const auto windows = windows_of(conv);
  const bool is_depthwise = conv.groups == conv.in_channels && conv.groups == conv.out_channels;
  if (fixed || !kernels::has_avx2() || !is_depthwise || conv.groups < kernels::kLanes || !windows ||
      !kernels::depthwise::has_kernel(windows->size)) {
    return nullptr;
  }
  return c10::make_intrusive<DepthwiseConvolver>(conv, *windows);
}

}  // namespace retort
