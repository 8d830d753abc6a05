#include "models/blocks.h"
#include "models/classifier.h"
#include "models/models.h"
#include "nn/channel_layers.h"

namespace retort {
namespace {

// This architecture keeps PyTorch's default initialisation.
SquareConvolution plainly_drawn(SquareConvolution conv) {
  conv.init = {};
  return conv;
}

// With a stride of 2 both branches read the whole input. Otherwise half the channels pass unchanged.
class ShuffleUnit : public Module {
 public:
  ShuffleUnit(int64_t in_channels, int64_t channels, int64_t stride)
      : Module("InvertedResidual"),
        half_(channels / 2),
        splits_(stride == 1),
        branch1_(add<Sequential>("branch1")),
        branch2_(add<Sequential>("branch2")) {
    const auto append_separable = [&](Sequential& branch, int64_t width) {
      append_conv_norm(branch, plainly_drawn({width, width, 3, stride, width}));
      append_conv_norm(branch, plainly_drawn({width, half_}), Activation::kRelu);
    };
    if (!splits_) {
      append_separable(branch1_, in_channels);
    }
    append_conv_norm(branch2_, plainly_drawn({splits_ ? half_ : in_channels, half_}), Activation::kRelu);
    append_separable(branch2_, half_);
  }

 private:
  Value forward(const Values& inputs) override {
    const auto part = [&](int64_t first) {
      return splits_ ? apply<ChannelRange>(inputs, first, half_) : inputs.front();
    };
    return apply<Interleave>({branch1_(part(0)), branch2_(part(half_))});
  }

  int64_t half_;
  bool splits_;
  Sequential& branch1_;
  Sequential& branch2_;
};

// Ma, Zhang, Zheng and Sun (2018).
class ShuffleNetV2 : public ImageClassifier {
 public:
  ShuffleNetV2(int64_t stage2_channels, int64_t last_channels)
      : stage2_channels_(stage2_channels), last_channels_(last_channels) {}

 private:
  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("ShuffleNetV2");
    int64_t channels = 24;
    append_conv_norm(model->add<Sequential>("conv1"), plainly_drawn({image[0], channels, 3, 2}),
                     Activation::kRelu);
    add_stem_pool(*model, "maxpool");
    for (const auto [index, units] : std::views::enumerate(std::array{4, 8, 4})) {
      auto& stage = model->add<Sequential>(fmt::format("stage{}", index + 2));
      const int64_t width = stage2_channels_ << index;
      for (int unit = 0; unit < units; ++unit) {
        stage.append<ShuffleUnit>(std::exchange(channels, width), width, unit == 0 ? 2 : 1);
      }
    }
    append_conv_norm(model->add<Sequential>("conv5"), plainly_drawn({channels, last_channels_}),
                     Activation::kRelu);
    add_global_pool(*model);
    model->add<Linear>("fc", last_channels_, classes);
    return model;
  }

  int64_t stage2_channels_;
  int64_t last_channels_;
};

}  // namespace

void register_shufflenets(Registry& registry) {
  registry.add<ShuffleNetV2>("shufflenet_v2_x0_5", "torchvision's ShuffleNetV2 0.5x", 48, 1024);
  registry.add<ShuffleNetV2>("shufflenet_v2_x1_0", "torchvision's ShuffleNetV2 1.0x", 116, 1024);
  registry.add<ShuffleNetV2>("shufflenet_v2_x1_5", "torchvision's ShuffleNetV2 1.5x", 176, 1024);
  registry.add<ShuffleNetV2>("shufflenet_v2_x2_0", "torchvision's ShuffleNetV2 2.0x", 244, 2048);
}

}  // namespace retort
