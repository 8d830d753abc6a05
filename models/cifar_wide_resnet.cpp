#include "models/blocks.h"
#include "models/classifier.h"
#include "models/models.h"

namespace retort {
namespace {

class WideBasicBlock : public Module {
 public:
  WideBasicBlock(int64_t in_channels, int64_t channels, int64_t stride, double dropout)
      : Module("WideBasicBlock"),
        bn1_(add<BatchNorm>("bn1", in_channels)),
        relu_(add<ReLU>("relu")),
        conv1_(add<Conv2d>("conv1", SquareConvolution{in_channels, channels, 3, stride})),
        dropout_(add<Dropout>("dropout", dropout)),
        bn2_(add<BatchNorm>("bn2", channels)),
        conv2_(add<Conv2d>("conv2", SquareConvolution{channels, channels, 3})),
        shortcut_(add<Sequential>("shortcut")) {
    if (stride != 1 || in_channels != channels) {
      shortcut_.append<Conv2d>(SquareConvolution{in_channels, channels, 1, stride});
    }
  }

 private:
  Value forward(const Values& inputs) override {
    const Value branch = conv2_(relu_(bn2_(dropout_(conv1_(relu_(bn1_(inputs)))))));
    return branch + shortcut_(inputs);
  }

  BatchNorm& bn1_;
  ReLU& relu_;
  Conv2d& conv1_;
  Dropout& dropout_;
  BatchNorm& bn2_;
  Conv2d& conv2_;
  Sequential& shortcut_;
};

// Zagoruyko and Komodakis (2016), with torchdistill's names.
class WideResNet : public ImageClassifier {
 public:
  WideResNet() = default;
  WideResNet(int64_t depth, int64_t widening) : has_fixed_size_(true), depth_(depth), widening_(widening) {}

 private:
  void declare_own(Keys& keys) override {
    if (!has_fixed_size_) {
      keys.required("depth", depth_, "the layers, 6n + 4").at_least(10).at_most(1204);
      keys.required("k", widening_, "how many times as wide as a CIFAR ResNet").at_least(1).at_most(32);
      keys.check(depth_ % 6 == 4, "depth", fmt::format("the depth must be 6n + 4, not {}", depth_));
    }
    declare_share(keys, "dropout", dropout_, "the share of features dropped inside each block");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("WideResNet");
    int64_t channels = 16;
    model->add<Conv2d>("conv1", SquareConvolution{image[0], channels, 3});
    for (int group = 0; group < 3; ++group) {
      auto& layer = model->add<Sequential>(fmt::format("layer{}", group + 1));
      const int64_t width = (16 * widening_) << group;
      for (int64_t block = 0; block < (depth_ - 4) / 6; ++block) {
        layer.append<WideBasicBlock>(std::exchange(channels, width), width, group > 0 && block == 0 ? 2 : 1,
                                     dropout_);
      }
    }
    model->add<BatchNorm>("bn1", channels);
    model->add<ReLU>("relu");
    add_global_pool(*model);
    model->add<Linear>("fc", channels, classes);
    return model;
  }

  bool has_fixed_size_ = false;
  int64_t depth_ = 0;
  int64_t widening_ = 0;
  double dropout_ = 0.3;
};

}  // namespace

void register_cifar_wide_resnets(Registry& registry) {
  for (const auto& [depth, widening] : {std::pair{16, 2}, {16, 8}, {28, 10}, {40, 1}, {40, 2}, {40, 4}}) {
    registry.add<WideResNet>(fmt::format("wide_resnet{}_{}", depth, widening),
                             fmt::format("The CIFAR WRN-{}-{}", depth, widening), depth, widening);
  }
  registry.add<WideResNet>("wide_resnet", "A CIFAR Wide ResNet of any depth and width");
}

}  // namespace retort
