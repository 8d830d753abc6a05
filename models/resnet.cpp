#include "models/classifier.h"
#include "models/models.h"
#include "models/residual_block.h"

namespace retort {
namespace {

struct ResNetLayout {
  std::array<int64_t, 4> blocks;
  bool has_bottlenecks = true;
  // Of the 3x3 convolution in a bottleneck of `layer1`.
  int64_t inner_channels = 64;
  int64_t groups = 1;
};

// He, Zhang, Ren and Sun (2016), with the stride on a bottleneck's 3x3 convolution.
class ResNet : public ImageClassifier {
 public:
  explicit ResNet(ResNetLayout layout) : layout_(layout) {}

 private:
  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("ResNet");
    int64_t channels = 64;
    model->add<Conv2d>("conv1", SquareConvolution{image[0], channels, 7, 2});
    model->add<BatchNorm>("bn1", channels);
    model->add<ReLU>("relu");
    add_stem_pool(*model, "maxpool");
    for (const auto [group, blocks] : std::views::enumerate(layout_.blocks)) {
      auto& layer = model->add<Sequential>(fmt::format("layer{}", group + 1));
      for (int64_t block = 0; block < blocks; ++block) {
        channels = append_block(layer, channels, 1 << group, group > 0 && block == 0 ? 2 : 1);
      }
    }
    add_global_pool(*model);
    model->add<Linear>("fc", channels, classes);
    return model;
  }

  // Returns the block's channels.
  int64_t append_block(Sequential& layer, int64_t in_channels, int64_t widening, int64_t stride) const {
    const int64_t inner = layout_.inner_channels * widening;
    if (!layout_.has_bottlenecks) {
      layer.append<BasicBlock>(in_channels, inner, stride);
      return inner;
    }
    const int64_t channels = 256 * widening;
    layer.append<ResidualBlock>(
        "Bottleneck",
        std::vector<SquareConvolution>{
            {in_channels, inner}, {inner, inner, 3, stride, layout_.groups}, {inner, channels}});
    return channels;
  }

  ResNetLayout layout_;
};

}  // namespace

void register_resnets(Registry& registry) {
  const auto add = [&](const std::string& name, std::string_view title, ResNetLayout layout) {
    registry.add<ResNet>(name, fmt::format("torchvision's and timm's {}", title), layout);
  };
  constexpr std::array<int64_t, 4> kDepth50{3, 4, 6, 3};
  constexpr std::array<int64_t, 4> kDepth101{3, 4, 23, 3};
  add("resnet18", "ResNet-18", {.blocks = {2, 2, 2, 2}, .has_bottlenecks = false});
  add("resnet34", "ResNet-34", {.blocks = kDepth50, .has_bottlenecks = false});
  add("resnet50", "ResNet-50", {.blocks = kDepth50});
  add("resnet101", "ResNet-101", {.blocks = kDepth101});
  add("resnet152", "ResNet-152", {.blocks = {3, 8, 36, 3}});
  add("wide_resnet50_2", "Wide ResNet-50-2", {.blocks = kDepth50, .inner_channels = 128});
  add("wide_resnet101_2", "Wide ResNet-101-2", {.blocks = kDepth101, .inner_channels = 128});
  add("resnext50_32x4d", "ResNeXt-50 32x4d", {.blocks = kDepth50, .inner_channels = 128, .groups = 32});
  add("resnext101_32x8d", "ResNeXt-101 32x8d", {.blocks = kDepth101, .inner_channels = 256, .groups = 32});
  add("resnext101_64x4d", "ResNeXt-101 64x4d", {.blocks = kDepth101, .inner_channels = 256, .groups = 64});
}

}  // namespace retort
