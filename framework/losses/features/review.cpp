#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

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

// Mixes a level's features with those of the levels after it, by two weights for each pixel.
Value fuse_levels(const Heads& heads, Value own, Value deeper) {
  const auto run = [&](const char* name, const char* type, Function::Body body, const Values& inputs) {
    return heads.run(name, std::make_shared<Function>(type, std::move(body)), inputs);
  };
  const Shape shape = own.info().shape;
  deeper =
      run("upsample", "Upsample",
          [shape](const Tensors& x) { return at::upsample_nearest2d(x[0], {shape[2], shape[3]}); }, {deeper});
  const Value both =
      run("join", "Concatenate", [](const Tensors& x) { return at::cat(x, 1); }, {own, deeper});
  const Value scores =
      heads.run("attention", std::make_shared<Conv2d>(same_size(2 * shape[1], 2, 1, /*bias=*/true)), {both});
  const auto mix = [](const Tensors& x) {
    const Tensors weights = x[2].sigmoid().chunk(2, 1);
    return at::addcmul(x[0] * weights[0], x[1], weights[1]);
  };
  return run("mix", "Fusion", mix, {own, deeper, scores});
}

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
      fused = fused ? fuse_levels(own, narrowed, *fused) : narrowed;
      levels[level] = own.part("out").as_equal_maps(
          {run_review_convolution(own, "widen", *fused, target.info().channels(), 3), target});
    }
    return levels;
  }

  // The hierarchical context loss.
  at::Tensor unreduced(const LossPair& /*pair*/, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& /*call*/) const override {
    const at::Tensor difference = input - target;
    const auto mean_square = [](const at::Tensor& map) { return (map * map).mean({1, 2, 3}); };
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
