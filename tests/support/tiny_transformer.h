#pragma once

#include <limits>

#include "config/keys.h"
#include "nn/architecture.h"
#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort::testing {

// A row of `weight` for each token id, plus one of `positions` for its place.
class TokenEmbedding : public Layer {
 public:
  TokenEmbedding(int64_t vocabulary, int64_t max_length, int64_t width)
      : Layer("Embedding"),
        weight(add_parameter("weight", at::zeros({vocabulary, width}))),
        positions(add_parameter("positions", at::zeros({max_length, width}))) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return at::embedding(weight, inputs[0]) + positions.narrow(0, 0, inputs[0].size(1));
  }

  void initialize(const at::Generator& generator) override {
    weight.normal_(0, 0.2, generator);
    positions.normal_(0, 0.2, generator);
  }

  const at::Tensor weight;
  const at::Tensor positions;
};

// One head, which attends to real tokens only. The output of `probabilities` is [N, T, T].
class SelfAttention : public Module {
 public:
  explicit SelfAttention(int64_t width)
      : Module("SelfAttention"),
        query_(add<Linear>("query", width, width)),
        key_(add<Linear>("key", width, width, false)),
        value_(add<Linear>("value", width, width)),
        probabilities_(add<Function>("probabilities", "AttentionProbabilities", attend, "NT?")) {}

 private:
  static at::Tensor attend(const Tensors& inputs) {
    const at::Tensor scores = inputs[0].matmul(inputs[1].mT()).to(at::kFloat) / std::sqrt(inputs[0].size(2));
    if (inputs.size() == 2) {
      return scores.softmax(-1);
    }
    // A finite floor, so that a sequence of nothing but padding stays finite.
    return scores.masked_fill(inputs[2].logical_not().unsqueeze(1), std::numeric_limits<float>::lowest())
        .softmax(-1);
  }

  Value forward(const Values& inputs) override {
    const Value tokens = inputs.front();
    Values operands{query_(tokens), key_(tokens)};
    if (const auto mask = tokens.mask()) {
      operands.push_back(*mask);
    }
    return apply<Function>(
        {probabilities_(operands), value_(tokens)}, "Mix", [](const Tensors& x) { return x[0].matmul(x[1]); },
        "NTC");
  }

  Linear& query_;
  Linear& key_;
  Linear& value_;
  Function& probabilities_;
};

class TransformerBlock : public Module {
 public:
  TransformerBlock(int64_t width, double dropout)
      : Module("TransformerBlock"),
        attention_(add<SelfAttention>("attention", width)),
        norm1_(add<LayerNorm>("norm1", width)),
        feed_forward_(add<Sequential>("feed_forward")),
        norm2_(add<LayerNorm>("norm2", width)) {
    feed_forward_.append<Linear>(width, 2 * width);
    feed_forward_.append<ReLU>();
    feed_forward_.append<Dropout>(dropout);
    feed_forward_.append<Linear>(2 * width, width);
  }

 private:
  Value forward(const Values& inputs) override {
    const Value mixed = norm1_(inputs.front() + attention_(inputs));
    return norm2_(mixed + feed_forward_(mixed));
  }

  SelfAttention& attention_;
  LayerNorm& norm1_;
  Sequential& feed_forward_;
  LayerNorm& norm2_;
};

// Token ids in "inputs" and an optional "mask" give scores over the vocabulary for each token, through
// `embedding`, `layers.<i>` and `head`, whose weight is the embedding's.
class TinyTransformer : public Architecture {
  void declare(Keys& keys) override {
    keys.optional("num_classes", vocabulary_, "the vocabulary's size; the data's classes by default")
        .at_least(1);
    keys.optional("width", width_, "the features of each token").at_least(1);
    keys.optional("layers", layers_, "the number of blocks").at_least(1);
    keys.optional("max_length", max_length_, "the most tokens in a sequence").at_least(1);
    keys.optional("dropout", dropout_, "the share of hidden features dropped").at_least(0).below(1);
  }

  std::shared_ptr<Module> build(const DataShape& data) override {
    auto model = std::make_shared<Sequential>("TinyTransformer");
    const auto& embedding =
        model->add<TokenEmbedding>("embedding", data.resolve_classes(vocabulary_), max_length_, width_);
    auto& layers = model->add<Sequential>("layers");
    for (int64_t layer = 0; layer < layers_; ++layer) {
      layers.append<TransformerBlock>(width_, dropout_);
    }
    model->add<Linear>("head", embedding.weight, true);
    return model;
  }

  std::optional<int64_t> vocabulary_;
  int64_t width_ = 16;
  int64_t layers_ = 2;
  int64_t max_length_ = 32;
  double dropout_ = 0;
};

inline void register_tiny_transformer(Registry& registry) {
  registry.add<TinyTransformer>("tiny_transformer", "A masked transformer with tied weights, for tests");
}

}  // namespace retort::testing
