#pragma once

#include "models/vit/vision_transformer.h"

namespace retort {

// A layer whose parameters are [1, tokens, width], and are named in its parent.
class LearntTokens : public Layer {
 public:
  LearntTokens(std::string type, const std::vector<VitTensor>& tensors, int64_t tokens, int64_t width);

  void initialize(const at::Generator& generator) override;

 protected:
  const Tensors& tensors() const { return tensors_; }

 private:
  Tensors tensors_;
  std::vector<Fill> fills_;
};

// Puts its tokens before each sample's.
class ClassTokens : public LearntTokens {
 public:
  ClassTokens(const std::vector<VitTensor>& tokens, int64_t width)
      : LearntTokens("ClassTokens", tokens, 1, width) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
};

class PositionEmbedding : public LearntTokens {
 public:
  PositionEmbedding(const VitTensor& positions, int64_t tokens, int64_t width)
      : LearntTokens("PositionEmbedding", {positions}, tokens, width) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;
};

}  // namespace retort
