#include "losses/formulas.h"
#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"

namespace retort {
namespace {

constexpr int64_t kWidestFusion = 512;

Value run_review_convolution(const Heads& heads, const char* name, Value map, int64_t width,
                             int64_t kernel_size) {
  const int64_t channels = map.info().channels();
  ConvOptions convolution = same_size(channels, width, kernel_size, /*bias=*/false);
  convolution.init.weight = fills::uniform(std::sqrt(3.0 / (channels * kernel_size * kernel_size)));
  return heads.run(name, with_batch_norm(convolution), {map});
}

// Mixes a level's features with those of the levels after it, by two weights for each pixel. Those come from
// a 1x1 convolution over both, and the deeper map is enlarged to the nearest pixel.
class AttentionFusion : public Layer {
 public:
  explicit AttentionFusion(int64_t width)
      : Layer("AttentionFusion"),
        weight_(add_parameter("weight", at::empty({2, 2 * width, 1, 1}))),
        bias_(add_parameter("bias", at::empty({2}))) {}

  void initialize(const at::Generator& generator) override {
    for (const at::Tensor& tensor : {weight_, bias_}) {
      draw(tensor, fills::uniform(1 / std::sqrt(weight_.size(1))), generator);
    }
  }

  // Each map has its half of the convolution, so that they need not be joined, and the deeper is still small.
  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const at::Tensor& own = inputs[0];
    const at::Tensor& deeper = inputs[1];
    const auto enlarged = [&](const at::Tensor& map) {
      return at::upsample_nearest2d(map, own.sizes().slice(2));
    };
    const Tensors halves = weight_.chunk(2, 1);
    const at::Tensor scores = at::conv2d(own, halves[0]) + enlarged(at::conv2d(deeper, halves[1], bias_));
    const Tensors shares = scores.sigmoid().chunk(2, 1);
    return (own * shares[0]).addcmul_(enlarged(deeper), shares[1]);
  }

 private:
  at::Tensor weight_;
  at::Tensor bias_;
};

// Chen, Liu, Zhao and Jia (2021). Each of the target's levels teaches the input's same level and all after
// it.
class KnowledgeReview : public Loss {
  std::vector<HookedPair> connect_all(const std::vector<HookedPair>& pairs, const Heads& heads) override {
    std::vector<HookedPair> levels(pairs.size());
    std::optional<Value> fused;
    for (size_t level = pairs.size(); level-- > 0;) {
      const Heads own = heads.part(std::to_string(level));
      const auto [input, target] = own.as_maps(pairs[level]);
      const int64_t width = std::min(fused.value_or(input).info().channels(), kWidestFusion);
      const Value narrowed = run_review_convolution(own, "narrow", input, width, 1);
      fused = fused ? own.run("attention", std::make_shared<AttentionFusion>(width), {narrowed, *fused})
                    : narrowed;
      levels[level] = own.part("out").as_equal_maps(
          {run_review_convolution(own, "widen", *fused, target.info().channels(), 3), target});
    }
    return levels;
  }

  // The hierarchical context loss.
  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor difference = input - target;
    const auto mean_square = [](const at::Tensor& map) {
      return at::linalg_vector_norm(as_rows(map), 2, 1).square() / (map.numel() / map.size(0));
    };
    at::Tensor total = mean_square(difference);
    double share = 1;
    double shares = 1;
    for (const int64_t size : {4, 2, 1}) {
      if (size < input.size(2)) {
        share /= 2;
        shares += share;
        total = total + share * mean_square(at::adaptive_avg_pool2d(difference, {size, size}));
      }
    }
    return total / shares;
  }
};

}  // namespace

void register_review(Registry& registry) {
  registry.add<KnowledgeReview>(
      "review", "Knowledge review: fuses the listed layers from the last to the first, and matches each");
}

}  // namespace retort
