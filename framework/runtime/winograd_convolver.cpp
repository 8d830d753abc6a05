#include "runtime/winograd_convolver.h"

#include "core/arithmetic.h"
#include "runtime/kernel_calls.h"
#include "runtime/kernels/winograd.h"

namespace retort {
namespace {

namespace winograd = kernels::winograd;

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

class WinogradConvolver : public Convolver {
 public:
  explicit WinogradConvolver(bool fixed) : fixed_(fixed) {}

  std::string name() const override { return "Winograd"; }

  at::Tensor forward(const at::Tensor& input, const at::Tensor& weight,
                     const ConvolutionFinish& finish) override {
    c10::DataPtr for_this_call;
    c10::DataPtr& packed = fixed_ ? packed_ : for_this_call;
    if (!packed) {
      packed = winograd::pack(filters_of(weight));
    }
    return convolve(input, packed, weight.size(0),
                    {data_or_null<float>(finish.bias), data_or_null<float>(finish.residual),
                     finish.activation == Activation::kRelu});
  }

  at::Tensor input_gradient(const at::Tensor& input, const at::Tensor& weight,
                            const at::Tensor& gradient) override {
    return convolve(gradient, winograd::pack(filters_of(weight).reversed()), input.size(1), {});
  }

  at::Tensor weight_gradient(const at::Tensor& input, const at::Tensor& weight,
                             const at::Tensor& gradient) override {
    at::Tensor result = at::empty_like(weight);
    winograd::filter_gradient(images_of(input), images_of(gradient), filters_of(result));
    return result;
  }

 private:
  bool fixed_;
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

c10::intrusive_ptr<Convolver> winograd_convolver(const ConvOptions& conv, const Shape& output, bool fixed) {
  if (!kernels::has_avx2() || !kernel_fits(conv) || !fills_half_its_tiles(output)) {
    return nullptr;
  }
  return c10::make_intrusive<WinogradConvolver>(fixed);
}

}  // namespace retort
