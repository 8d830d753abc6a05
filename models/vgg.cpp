#include "models/blocks.h"
#include "models/classifier.h"
#include "models/models.h"

// Simonyan and Zisserman (2015).
namespace retort {
namespace {

constexpr std::array<int64_t, 5> kVggWidths{64, 128, 256, 512, 512};

// The convolutions at each of those widths.
using VggDepths = std::array<int, 5>;

// Leaves out the last ReLU.
void append_vgg_group(Sequential& layers, int64_t in_channels, int64_t channels, int convolutions,
                      bool has_norm) {
  for (int index = 0; index < convolutions; ++index) {
    if (index > 0) {
      layers.append<ReLU>();
    }
    layers.append<Conv2d>(SquareConvolution{.in_channels = index == 0 ? in_channels : channels,
                                            .out_channels = channels,
                                            .size = 3,
                                            .bias = true});
    if (has_norm) {
      layers.append<BatchNorm>(channels);
    }
  }
}

class HalvingMaxPool : public MaxPool2d {
 public:
  HalvingMaxPool() : MaxPool2d({2}, {2}, {0}) {}
};

class Vgg : public ImageClassifier {
 public:
  Vgg(VggDepths depths, bool has_norm) : depths_(depths), has_norm_(has_norm) {}

 private:
  void declare_own(Keys& keys) override {
    declare_share(keys, "dropout", dropout_, "the share of features dropped after each hidden layer");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("VGG");
    auto& features = model->add<Sequential>("features");
    int64_t width = image[0];
    for (const auto [channels, convolutions] : std::views::zip(kVggWidths, depths_)) {
      append_vgg_group(features, std::exchange(width, channels), channels, convolutions, has_norm_);
      features.append<ReLU>();
      features.append<HalvingMaxPool>();
    }
    model->add<AdaptiveAvgPool2d>("avgpool", Shape{7, 7});
    model->add<Flatten>("flatten");
    auto& classifier = model->add<Sequential>("classifier");
    width *= 7 * 7;
    for (const int64_t hidden : {4096, 4096}) {
      classifier.append<Linear>(std::exchange(width, hidden), hidden, true, small_normal_init());
      classifier.append<ReLU>();
      classifier.append<Dropout>(dropout_);
    }
    classifier.append<Linear>(width, classes, true, small_normal_init());
    return model;
  }

  VggDepths depths_;
  bool has_norm_;
  double dropout_ = 0.5;
};

// With mdistiller's names. There, `pool3` runs only on images of 64 rows.
class CifarVgg : public ImageClassifier {
 public:
  explicit CifarVgg(VggDepths depths) : depths_(depths) {}

 private:
  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("VGG");
    int64_t width = image[0];
    for (const auto [index, channels] : std::views::enumerate(kVggWidths)) {
      auto& block = model->add<Sequential>(fmt::format("block{}", index));
      append_vgg_group(block, std::exchange(width, channels), channels, depths_[index], /*has_norm=*/true);
      model->add<ReLU>(fmt::format("relu{}", index));
      if (index < 3 || (index == 3 && image[1] == 64)) {
        model->add<HalvingMaxPool>(fmt::format("pool{}", index));
      }
    }
    model->add<AdaptiveAvgPool2d>("pool4", Shape{1, 1});
    model->add<Flatten>("flatten");
    model->add<Linear>("classifier", width, classes, true, small_normal_init());
    return model;
  }

  VggDepths depths_;
};

}  // namespace

void register_vggs(Registry& registry) {
  std::map<int, VggDepths> sizes{
      {11, {1, 1, 2, 2, 2}}, {13, {2, 2, 2, 2, 2}}, {16, {2, 2, 3, 3, 3}}, {19, {2, 2, 4, 4, 4}}};
  for (const auto& [layers, depths] : sizes) {
    const std::string help = fmt::format("torchvision's VGG-{}", layers);
    registry.add<Vgg>(fmt::format("vgg{}", layers), help, depths, false);
    registry.add<Vgg>(fmt::format("vgg{}_bn", layers), help + " with BatchNorm", depths, true);
  }
  sizes[8] = {1, 1, 1, 1, 1};
  for (const auto& [layers, depths] : sizes) {
    registry.add<CifarVgg>(fmt::format("cifar_vgg{}", layers),
                           fmt::format("The CIFAR VGG-{}, with BatchNorm", layers), depths);
  }
}

}  // namespace retort
