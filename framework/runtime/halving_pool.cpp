#include "runtime/halving_pool.h"

#include <torch/csrc/autograd/custom_function.h>

#include "nn/simple_layers.h"
#include "runtime/kernel_calls.h"
#include "runtime/kernels/max_pool.h"

namespace retort {
namespace {

using torch::autograd::AutogradContext;

struct HalvingPoolFunction : torch::autograd::Function<HalvingPoolFunction> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& input, int64_t size) {
    const auto halved = [&](int64_t axis) { return (input.size(axis) + size - 2) / 2; };
    at::Tensor output = empty_images({input.size(0), input.size(1), halved(2), halved(3)}, input.options());
    kernels::max_pool_forward(images_of(input), size, images_of(output));
    context->save_for_backward({input});
    context->saved_data["size"] = size;
    return output;
  }

  static Tensors backward(AutogradContext* context, Tensors gradients) {
    const at::Tensor input = context->get_saved_variables()[0];
    const at::Tensor gradient = incoming_gradient(gradients[0]);
    const at::Tensor input_gradient = empty_images_like(input);
    kernels::max_pool_backward(images_of(input), context->saved_data["size"].toInt(), images_of(gradient),
                               images_of(input_gradient));
    return {input_gradient, {}};
  }
};

}  // namespace

std::shared_ptr<const Layer> halving_pool(const Node& head, Epilogue epilogue, Precision precision) {
  const auto* pool = head.layer_as<MaxPool2d>();
  const bool halves = pool != nullptr && (pool->halves() || pool->windows == PoolWindows{3, 2, 1});
  if (!halves || precision.storage != at::kFloat || !kernels::has_avx2() || head.info.dtype != at::kFloat ||
      head.info.shape.size() != 4 || head.info.shape[1] % kernels::kLanes != 0) {
    return nullptr;
  }
  return std::make_shared<Function>(
      "HalvingPool", [epilogue, size = pool->windows->size](const Tensors& inputs) {
        TORCH_CHECK(inputs[0].size(1) % kernels::kLanes == 0);
        return epilogue.apply(HalvingPoolFunction::apply(channels_last(inputs[0]), size), inputs);
      });
}

}  // namespace retort
