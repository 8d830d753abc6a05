#include "runtime/global_pool.h"

namespace retort {

std::shared_ptr<const Layer> global_pool(const Node& head, Epilogue epilogue, Precision precision) {
  const auto* pool = head.layer_as<AdaptiveAvgPool2d>();
  if (pool == nullptr || pool->output_size != Shape{1, 1} || precision.storage != at::kFloat) {
    return nullptr;
  }
  return std::make_shared<Function>("GlobalPool", [epilogue](const Tensors& inputs) {
    const at::Tensor& images = inputs[0];
    return epilogue.apply(images.sum({-2, -1}, /*keepdim=*/true) / (images.size(-2) * images.size(-1)),
                          inputs);
  });
}

}  // namespace retort
