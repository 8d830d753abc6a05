#include "nn/preprocessing.h"

#include "config/building.h"
#include "config/keys.h"
#include "core/transfer.h"

namespace retort {
namespace {

constexpr double kLongestSide = 16384;

// Resizes with antialiasing, and then scales and shifts each channel.
class Preprocess : public Layer {
 public:
  Preprocess(Shape size, bool is_bicubic, const at::Tensor& scale, const at::Tensor& shift)
      : Layer("Preprocess"),
        size_(std::move(size)),
        is_bicubic_(is_bicubic),
        is_scaled_(scale.defined()),
        scale_(across_pixels(scale)),
        shift_(across_pixels(shift)) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    at::Tensor images = inputs.front();
    const at::MemoryFormat layout = images.suggest_memory_format();
    if (!size_.empty()) {
      images = is_bicubic_ ? at::_upsample_bicubic2d_aa(images, size_, /*align_corners=*/false)
                           : at::_upsample_bilinear2d_aa(images, size_, /*align_corners=*/false);
    }
    if (is_scaled_) {
      images = at::addcmul(shift_.on(images.device()), images, scale_.on(images.device()));
    }
    return images.contiguous(layout);
  }

  std::string definition() const override {
    const auto numbers = [&](const DeviceConstant& constant) {
      const at::Tensor& values = constant.on(c10::kCPU);
      return is_scaled_ ? std::span(values.const_data_ptr<float>(), values.numel())
                        : std::span<const float>();
    };
    return fmt::format("{} times {} plus {}\n", is_bicubic_ ? "bicubic" : "bilinear", numbers(scale_),
                       numbers(shift_));
  }

 private:
  static at::Tensor across_pixels(const at::Tensor& values) {
    return values.defined() ? values.to(at::kFloat).view({-1, 1, 1}) : values;
  }

  Shape size_;
  bool is_bicubic_;
  bool is_scaled_;
  DeviceConstant scale_;
  DeviceConstant shift_;
};

// The scale and shift that undo the dataset's normalisation and apply the model's. Undefined if there is no
// need.
std::pair<at::Tensor, at::Tensor> renormalization(const Preprocessing& wanted, const NamedTensors& example) {
  if (wanted.mean.empty()) {
    return {};
  }
  const int64_t channels = example.at("inputs").size(1);
  const size_t given = std::max(wanted.mean.size(), wanted.deviation.size());
  if (channels != 1 && given != 1 && std::cmp_not_equal(given, channels)) {
    throw Mistake(fmt::format("`preprocessing` is for {} channels, but the images have {}", given, channels));
  }
  const auto found = example.find(kNormalizationEntry);
  const at::Tensor done = found != example.end() ? found->second : at::tensor({0.0, 1.0}).view({2, 1});
  const at::Tensor deviation = at::tensor(wanted.deviation);
  const at::Tensor scale = done[1] / deviation;
  const at::Tensor shift = (done[0] - at::tensor(wanted.mean)) / deviation;
  const bool is_idle = std::cmp_less_equal(given, channels) && scale.eq(1).all().item<bool>() &&
                       shift.eq(0).all().item<bool>();
  return is_idle ? std::pair<at::Tensor, at::Tensor>() : std::pair(scale, shift);
}

}  // namespace

void Preprocessing::declare(Keys& keys) {
  keys.optional("size", size, "one side, or [height, width]; the dataset's images are resized to it")
      .at_least(1)
      .at_most(kLongestSide);
  keys.optional("mean", mean, "one value, or one for each channel; in place of the dataset's `normalize`")
      .at_least(0)
      .at_most(1);
  keys.optional("std", deviation, "one value, or one for each channel").above(0);
  keys.optional("interpolation", interpolation, "bilinear by default").one_of({"bilinear", "bicubic"});
  keys.optional("crop_fraction", crop_fraction, "of a photo that no transform frames, the share to keep")
      .at_least(0.1)
      .at_most(1);
  keys.optional("squash", squash, "whether such a photo is stretched to the shape, and not cropped to it");
  keys.check(size.size() <= 2, "size", "must be one side, or [height, width]");
  keys.check(mean.empty() == deviation.empty(), "mean", "give both `mean` and `std`");
  keys.check(mean.size() == deviation.size() || std::min(mean.size(), deviation.size()) == 1, "std",
             "must have one value, or as many as `mean`");
}

Preprocessing Preprocessing::over(const Preprocessing& defaults) const {
  const Preprocessing& normalizer = mean.empty() ? defaults : *this;
  return {size.empty() ? defaults.size : size,
          normalizer.mean,
          normalizer.deviation,
          interpolation.empty() ? defaults.interpolation : interpolation,
          crop_fraction ? crop_fraction : defaults.crop_fraction,
          squash ? squash : defaults.squash};
}

ConfigNode Preprocessing::framing() const {
  const auto before_crop = [&](int64_t side) {
    return static_cast<int64_t>(std::floor(static_cast<double>(side) / crop_fraction.value_or(1) + 1e-6));
  };
  const Shape sides{size.front(), size.back()};
  ConfigNode transforms = ConfigNode::list();
  transforms.children = {
      map_of({{"type", tree_of("resize")},
              {"size", squash.value_or(false) ? tree_of(Shape{before_crop(sides[0]), before_crop(sides[1])})
                                              : tree_of(before_crop(std::ranges::max(sides)))},
              {"interpolation", tree_of(interpolation.empty() ? "bilinear" : interpolation)}}),
      map_of({{"type", tree_of("center_crop")}, {"size", tree_of(sides)}})};
  return transforms;
}

std::shared_ptr<Layer> ModelInput::layer_for(const NamedTensors& example) const {
  Preprocessing standing = example.contains(kVerbatimEntry) ? Preprocessing{} : defaults;
  if (example.contains(kNormalizationEntry)) {
    standing.mean.clear();
  }
  const Preprocessing wanted = own.over(standing);
  if (wanted.size.empty() && wanted.mean.empty()) {
    return nullptr;
  }
  const at::Tensor& images = example.at("inputs");
  if (images.dim() != 4 || !images.is_floating_point()) {
    throw Mistake(fmt::format("`preprocessing` is for images, but a sample has shape {}",
                              images.sizes().slice(1).vec()));
  }
  Shape size = wanted.size.empty() ? Shape{} : Shape{wanted.size.front(), wanted.size.back()};
  if (images.sizes().slice(2) == size) {
    size.clear();
  }
  const auto [scale, shift] = renormalization(wanted, example);
  return size.empty() && !scale.defined()
             ? nullptr
             : std::make_shared<Preprocess>(size, wanted.interpolation == "bicubic", scale, shift);
}

}  // namespace retort
