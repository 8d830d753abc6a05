#include "models/classifier.h"
#include "models/mobile_blocks.h"
#include "models/models.h"

namespace retort {
namespace {

// Sandler et al. (2018).
class MobileNetV2 : public ImageClassifier {
  struct Group {
    int64_t expansion;
    double channels;
    int64_t blocks;
    int64_t stride;
  };

  static constexpr auto kGroups = std::to_array<Group>({{1, 16, 1, 1},
                                                        {6, 24, 2, 2},
                                                        {6, 32, 3, 2},
                                                        {6, 64, 4, 2},
                                                        {6, 96, 3, 1},
                                                        {6, 160, 3, 2},
                                                        {6, 320, 1, 1}});
  static constexpr Activation kActivation = Activation::kRelu6;

  void declare_own(Keys& keys) override {
    keys.optional("width_mult", width_, "multiplies every layer's channels").above(0).at_most(8);
    declare_share(keys, "dropout", dropout_, "the share of features dropped before the last layer");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("MobileNetV2");
    auto& features = model->add<Sequential>("features");
    int64_t channels = round_channels(32 * width_);
    features.append<ConvNormActivation>(SquareConvolution{image[0], channels, 3, 2}, kActivation);
    for (const Group& group : kGroups) {
      for (int64_t index = 0; index < group.blocks; ++index) {
        const InvertedResidual::Layout layout{
            channels, channels * group.expansion,    round_channels(group.channels * width_),
            3,        index == 0 ? group.stride : 1, kActivation};
        auto& block = features.append<InvertedResidual>("InvertedResidual", "conv", layout);
        channels = layout.out_channels;
        append_conv_norm(block.body, {layout.expanded, channels});
      }
    }
    const int64_t last = round_channels(1280 * std::max(1.0, width_));
    features.append<ConvNormActivation>(SquareConvolution{channels, last}, kActivation);
    add_global_pool(*model);
    auto& classifier = model->add<Sequential>("classifier");
    classifier.append<Dropout>(dropout_);
    classifier.append<Linear>(last, classes, true, small_normal_init());
    return model;
  }

  double width_ = 1;
  double dropout_ = 0.2;
};

}  // namespace

void register_mobilenet_v2(Registry& registry) {
  registry.add<MobileNetV2>("mobilenet_v2", "torchvision's MobileNetV2");
}

}  // namespace retort
