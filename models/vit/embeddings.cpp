#include "models/vit/embeddings.h"

#include "nn/module_tree.h"

namespace retort {

LearntTokens::LearntTokens(std::string type, const std::vector<VitTensor>& tensors, int64_t tokens,
                           int64_t width)
    : Layer(std::move(type)) {
  for (const auto& [name, fill] : tensors) {
    tensors_.push_back(add_parameter(std::string(kInParent) + name, at::zeros({1, tokens, width})));
    fills_.push_back(fill);
  }
}

void LearntTokens::initialize(const at::Generator& generator) {
  for (const auto& [tensor, fill] : std::views::zip(tensors_, fills_)) {
    draw(tensor, fill, generator);
  }
}

at::Tensor ClassTokens::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  Tensors parts;
  for (const at::Tensor& token : tensors()) {
    parts.push_back(token.expand({inputs[0].size(0), -1, -1}));
  }
  parts.push_back(inputs[0]);
  return at::cat(parts, 1);
}

at::Tensor PositionEmbedding::compute(const Tensors& inputs, const LayerCall& /*call*/) const {
  const at::Tensor& positions = tensors().front();
  TORCH_CHECK(inputs[0].dim() == 3 && inputs[0].size(1) == positions.size(1), "it has positions for ",
              positions.size(1), " tokens, so the images must have the size that the model was made for");
  return inputs[0] + positions;
}

}  // namespace retort
