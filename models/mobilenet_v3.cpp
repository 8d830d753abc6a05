#include "models/classifier.h"
#include "models/mobile_blocks.h"
#include "models/models.h"

namespace retort {
namespace {

// Howard et al. (2019).
class MobileNetV3 : public ImageClassifier {
 public:
  struct Block {
    int64_t size;
    int64_t expanded;
    int64_t channels;
    bool excites;
    Activation activation;
    int64_t stride;
  };

  MobileNetV3(std::vector<Block> blocks, int64_t hidden) : blocks_(std::move(blocks)), hidden_(hidden) {}

 private:
  static constexpr BatchNormOptions kNorm{.eps = 1e-3, .momentum = 0.01};

  void declare_own(Keys& keys) override {
    declare_share(keys, "dropout", dropout_, "the share of features dropped before the last layer");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    using enum Activation;
    auto model = std::make_shared<Sequential>("MobileNetV3");
    auto& features = model->add<Sequential>("features");
    int64_t channels = 16;
    features.append<ConvNormActivation>(SquareConvolution{image[0], channels, 3, 2}, kHardswish, kNorm);
    for (const Block& block : blocks_) {
      const InvertedResidual::Layout layout{channels,     block.expanded,   block.channels, block.size,
                                            block.stride, block.activation, kNorm};
      Sequential& body = features.append<InvertedResidual>("InvertedResidual", "block", layout).body;
      if (block.excites) {
        body.append<SqueezeExcitation>(block.expanded, round_channels(block.expanded / 4.0), kRelu,
                                       kHardsigmoid);
      }
      channels = block.channels;
      body.append<ConvNormActivation>(SquareConvolution{block.expanded, channels}, kNone, kNorm);
    }
    features.append<ConvNormActivation>(SquareConvolution{channels, 6 * channels}, kHardswish, kNorm);
    add_global_pool(*model);
    auto& classifier = model->add<Sequential>("classifier");
    classifier.append<Linear>(6 * channels, hidden_, true, small_normal_init());
    classifier.append<Activate>(kHardswish);
    classifier.append<Dropout>(dropout_);
    classifier.append<Linear>(hidden_, classes, true, small_normal_init());
    return model;
  }

  std::vector<Block> blocks_;
  int64_t hidden_;
  double dropout_ = 0.2;
};

}  // namespace

void register_mobilenet_v3(Registry& registry) {
  using enum Activation;
  using Blocks = std::vector<MobileNetV3::Block>;
  registry.add<MobileNetV3>("mobilenet_v3_small", "torchvision's MobileNetV3-Small",
                            Blocks{{3, 16, 16, true, kRelu, 2},
                                   {3, 72, 24, false, kRelu, 2},
                                   {3, 88, 24, false, kRelu, 1},
                                   {5, 96, 40, true, kHardswish, 2},
                                   {5, 240, 40, true, kHardswish, 1},
                                   {5, 240, 40, true, kHardswish, 1},
                                   {5, 120, 48, true, kHardswish, 1},
                                   {5, 144, 48, true, kHardswish, 1},
                                   {5, 288, 96, true, kHardswish, 2},
                                   {5, 576, 96, true, kHardswish, 1},
                                   {5, 576, 96, true, kHardswish, 1}},
                            1024);
  registry.add<MobileNetV3>("mobilenet_v3_large", "torchvision's MobileNetV3-Large",
                            Blocks{{3, 16, 16, false, kRelu, 1},
                                   {3, 64, 24, false, kRelu, 2},
                                   {3, 72, 24, false, kRelu, 1},
                                   {5, 72, 40, true, kRelu, 2},
                                   {5, 120, 40, true, kRelu, 1},
                                   {5, 120, 40, true, kRelu, 1},
                                   {3, 240, 80, false, kHardswish, 2},
                                   {3, 200, 80, false, kHardswish, 1},
                                   {3, 184, 80, false, kHardswish, 1},
                                   {3, 184, 80, false, kHardswish, 1},
                                   {3, 480, 112, true, kHardswish, 1},
                                   {3, 672, 112, true, kHardswish, 1},
                                   {5, 672, 160, true, kHardswish, 2},
                                   {5, 960, 160, true, kHardswish, 1},
                                   {5, 960, 160, true, kHardswish, 1}},
                            1280);
}

}  // namespace retort
