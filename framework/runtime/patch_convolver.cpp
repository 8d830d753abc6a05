#include "runtime/patch_convolver.h"

#include "runtime/kernel_calls.h"
#include "runtime/kernels/activations.h"
#include "runtime/kernels/patches.h"

namespace retort {
namespace {

bool reads_an_image(const ConvOptions& conv) { return conv.in_channels <= 4; }

class PatchConvolver : public Convolver {
 public:
  PatchConvolver(ConvOptions conv, kernels::Windows windows, c10::intrusive_ptr<Convolver> general)
      : conv_(std::move(conv)), windows_(windows), general_(std::move(general)) {}

  std::string name() const override { return "Patch"; }
  bool fuses(Activation activation) const override {
    return kernels::has_kernel(activation) && general_->fuses(activation);
  }

  at::Tensor forward(const at::Tensor& input, const at::Tensor& weight,
                     const ConvolutionFinish& finish) override {
    if (!reads_an_image(conv_) || finish.residual.defined()) {
      return general_->forward(input, weight, finish);
    }
    const c10::DataPtr packed = kernels::patches::pack(channels_last(weight).data_ptr<float>(),
                                                       weight.size(0), weight.numel() / weight.size(0));
    at::Tensor output = empty_images(output_shape(conv_, input.sizes()), input.options());
    kernels::patches::convolve(images_of(input), windows_, packed, data_or_null<float>(finish.bias),
                               finish.activation, images_of(output));
    return output;
  }

  at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& gradient) override {
    return general_->input_gradient(input, weight, gradient);
  }

  at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                             const at::Tensor& gradient) override {
    at::Tensor result = empty_images_like(weight);
    kernels::patches::filter_gradient(images_of(input), windows_, images_of(gradient),
                                      result.data_ptr<float>());
    return result;
  }

 private:
  ConvOptions conv_;
  kernels::Windows windows_;
  c10::intrusive_ptr<Convolver> general_;
};

}  // namespace

c10::intrusive_ptr<Convolver> patch_convolver(const ConvOptions& conv, bool fixed,
                                              c10::intrusive_ptr<Convolver> general) {
  const auto windows = windows_of(conv);
  if (!general || !kernels::has_avx2() || !windows || conv.groups != 1 || (fixed && !reads_an_image(conv))) {
    return nullptr;
  }
  return c10::make_intrusive<PatchConvolver>(conv, *windows, std::move(general));
}

}  // namespace retort
