#include "data/augmentations/mixer.h"

#include <spdlog/fmt/fmt.h>

#include <numbers>
#include <numeric>

#include "config/keys.h"
#include "data/augmentations/augmentations.h"
#include "data/augmentations/kernels/blend.h"

namespace retort {
namespace {

// Calls `mix` with each row and the one before it, as that was. The first gets the last.
template <class Function>
void pair_with_previous(const at::Tensor& rows, const Function& mix) {
  const int64_t size = rows.numel() / rows.size(0);
  auto* first = rows.data_ptr<float>();
  const std::vector<float> last(first + rows.numel() - size, first + rows.numel());
  for (int64_t row = rows.size(0) - 1; row >= 0; --row) {
    mix(std::span(first + row * size, size), row > 0 ? first + (row - 1) * size : last.data());
  }
}

// Marsaglia and Tsang's method for shape + 1, scaled down. Small shapes would underflow without the
// logarithm.
double draw_log_gamma(double shape, RandomStream& stream) {
  const auto log_uniform = [&] { return std::log1p(-stream.uniform()); };
  const double centre = shape + 2.0 / 3;
  while (true) {
    const double radius = std::sqrt(-2 * log_uniform());
    const double normal = radius * std::cos(2 * std::numbers::pi * stream.uniform());
    const double cube = std::pow(1 + normal / std::sqrt(9 * centre), 3);
    if (cube > 0 && log_uniform() < normal * normal / 2 + centre * (1 - cube + std::log(cube))) {
      return std::log(centre * cube) + log_uniform() / shape;
    }
  }
}

double draw_beta(double alpha, RandomStream& stream) {
  const double own = draw_log_gamma(alpha, stream);
  return 1 / (1 + std::exp(draw_log_gamma(alpha, stream) - own));
}

class BetaMixer : public Mixer {
 public:
  void declare(Keys& keys) override {
    keys.optional("alpha", alpha_, "an image's own share is drawn from Beta(alpha, alpha)")
        .at_least(kLeastAlpha)
        .at_most(1 / kLeastAlpha);
    keys.optional("p", probability_, "the chance that a batch is mixed").at_least(0).at_most(1);
    keys.optional("num_classes", classes_, "for a model with more classes than the data")
        .at_least(1)
        .at_most(kMostClasses);
  }

  double mix(const at::Tensor& images, RandomStream& stream) const final {
    return stream.uniform() < probability_ ? mix_by(draw_beta(alpha_, stream), images, stream) : 1;
  }

  int64_t num_classes() const final { return classes_.value_or(0); }

 private:
  static constexpr double kLeastAlpha = 1e-3;
  static constexpr double kMostClasses = 1e6;

  virtual double mix_by(double own_share, const at::Tensor& images, RandomStream& stream) const = 0;

  double alpha_ = 1;
  double probability_ = 1;
  std::optional<int64_t> classes_;
};

class MixUp : public BetaMixer {
  double mix_by(double own_share, const at::Tensor& images, RandomStream& /*stream*/) const override {
    blend_with_previous(images, own_share);
    return own_share;
  }
};

class CutMix : public BetaMixer {
  struct BoxSide {
    int64_t first;
    int64_t count;
  };

  // The box lies around any pixel, and the edges cut it.
  static BoxSide draw_side(int64_t length, double own_share, RandomStream& stream) {
    const auto half = static_cast<int64_t>(std::sqrt(1 - own_share) / 2 * static_cast<double>(length));
    const int64_t centre = stream.below(length);
    const int64_t first = std::max<int64_t>(centre - half, 0);
    return {first, std::min(centre + half, length) - first};
  }

  double mix_by(double own_share, const at::Tensor& images, RandomStream& stream) const override {
    const int64_t height = images.size(2);
    const int64_t width = images.size(3);
    const BoxSide rows = draw_side(height, own_share, stream);
    const BoxSide columns = draw_side(width, own_share, stream);
    pair_with_previous(images, [&](std::span<float> image, const float* other) {
      for (int64_t channel = 0; channel < images.size(1); ++channel) {
        for (int64_t row = rows.first; row < rows.first + rows.count; ++row) {
          const int64_t start = (channel * height + row) * width + columns.first;
          std::copy_n(other + start, columns.count, image.begin() + start);
        }
      }
    });
    return 1 - static_cast<double>(rows.count * columns.count) / static_cast<double>(height * width);
  }
};

class RandomChoice : public Mixer {
 public:
  void declare(Keys& keys) override {
    keys.required("transforms", choices_, "mixup and cutmix entries");
    keys.optional("p", weights_, "a weight for each; otherwise they are equally likely").at_least(0);
    keys.check(!choices_.empty() && mixers_among(choices_).size() == choices_.size(), "transforms",
               "random_choice picks for a whole batch, and takes only mixup and cutmix");
    keys.check(weights_.empty() || (weights_.size() == choices_.size() && std::ranges::max(weights_) > 0),
               "p", fmt::format("expected {} weights, not all zero", choices_.size()));
  }

  double mix(const at::Tensor& images, RandomStream& stream) const override {
    std::vector<double> bounds = weights_.empty() ? std::vector(choices_.size(), 1.0) : weights_;
    std::partial_sum(bounds.begin(), bounds.end(), bounds.begin());
    const auto chosen = std::upper_bound(bounds.begin(), bounds.end() - 1, stream.uniform() * bounds.back());
    return mixers_among(choices_)[chosen - bounds.begin()]->mix(images, stream);
  }

  int64_t num_classes() const override { return classes_asked_by(choices_); }

 private:
  Transforms choices_;
  std::vector<double> weights_;
};

}  // namespace

std::vector<std::shared_ptr<const Mixer>> mixers_among(const Transforms& transforms) {
  std::vector<std::shared_ptr<const Mixer>> mixers;
  for (const auto& transform : transforms) {
    if (auto mixer = std::dynamic_pointer_cast<const Mixer>(transform)) {
      mixers.push_back(std::move(mixer));
    }
  }
  return mixers;
}

int64_t classes_asked_by(const Transforms& transforms) {
  int64_t most = 0;
  for (const auto& mixer : mixers_among(transforms)) {
    most = std::max(most, mixer->num_classes());
  }
  return most;
}

void blend_with_previous(const at::Tensor& rows, double own_share) {
  pair_with_previous(rows,
                     [=](std::span<float> row, const float* other) { blend_into(row, other, own_share); });
}

void register_mixers(Registry& registry) {
  registry.add<MixUp>("mixup", "blends the images of a batch in pairs, and their labels");
  registry.add<MixUp>("mix_up", "torchvision's name for mixup");
  registry.add<CutMix>("cutmix",
                       "pastes a box of each image of a batch into the next, and mixes their labels");
  registry.add<CutMix>("cut_mix", "torchvision's name for cutmix");
  registry.add<RandomChoice>("random_choice", "picks mixup or cutmix for each batch");
}

}  // namespace retort
