#include "models/classifier.h"
#include "models/mobile_blocks.h"
#include "models/models.h"

namespace retort {
namespace {

// Tan and Le (2019).
class EfficientNetB0 : public ImageClassifier {
  struct Group {
    int64_t expansion;
    int64_t size;
    int64_t stride;
    int64_t channels;
    int64_t blocks;
  };

  static constexpr auto kGroups = std::to_array<Group>({{1, 3, 1, 16, 1},
                                                        {6, 3, 2, 24, 2},
                                                        {6, 5, 2, 40, 2},
                                                        {6, 3, 2, 80, 3},
                                                        {6, 5, 1, 112, 3},
                                                        {6, 5, 2, 192, 4},
                                                        {6, 3, 1, 320, 1}});
  static constexpr int64_t kBlocks =
      std::ranges::fold_left(kGroups | std::views::transform(&Group::blocks), 0, std::plus());

  void declare_own(Keys& keys) override {
    declare_share(keys, "dropout", dropout_, "the share of features dropped before the last layer");
    declare_share(keys, "stochastic_depth_prob", stochastic_depth_,
                  "the share of samples that skip a block rises towards this with its depth");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    using enum Activation;
    auto model = std::make_shared<Sequential>("EfficientNet");
    auto& features = model->add<Sequential>("features");
    int64_t channels = 32;
    features.append<ConvNormActivation>(SquareConvolution{image[0], channels, 3, 2}, kSilu);
    int depth = 0;
    for (const Group& group : kGroups) {
      auto& blocks = features.append<Sequential>();
      for (int64_t index = 0; index < group.blocks; ++index, ++depth) {
        const InvertedResidual::Layout layout{channels,   channels * group.expansion,    group.channels,
                                              group.size, index == 0 ? group.stride : 1, kSilu};
        auto& block = blocks.append<InvertedResidual>("MBConv", "block", layout);
        block.body.append<SqueezeExcitation>(layout.expanded, channels / 4, kSilu, kSigmoid);
        channels = group.channels;
        block.body.append<ConvNormActivation>(SquareConvolution{layout.expanded, channels}, kNone);
        if (block.has_shortcut) {
          block.add<StochasticDepth>("stochastic_depth", stochastic_depth_ * depth / kBlocks);
        }
      }
    }
    features.append<ConvNormActivation>(SquareConvolution{channels, 4 * channels}, kSilu);
    add_global_pool(*model);
    auto& classifier = model->add<Sequential>("classifier");
    classifier.append<Dropout>(dropout_);
    classifier.append<Linear>(4 * channels, classes, true,
                              Initialization{fills::uniform(1 / std::sqrt(classes)), fills::zeros()});
    return model;
  }

  double dropout_ = 0.2;
  double stochastic_depth_ = 0.2;
};

}  // namespace

void register_efficientnet(Registry& registry) {
  registry.add<EfficientNetB0>("efficientnet_b0", "torchvision's EfficientNet-B0");
}

}  // namespace retort
