#include "models/blocks.h"
#include "models/classifier.h"
#include "models/models.h"
#include "nn/channel_layers.h"

namespace retort {
namespace {

SquareConvolution drawn_by_fan_in(SquareConvolution conv) {
  conv.init = {fills::kaiming_fan_in()};
  return conv;
}

// `norm`, `relu` and `conv`, each with the suffix.
void add_preactivated(Module& layers, std::string_view suffix, const SquareConvolution& conv) {
  layers.add<BatchNorm>(fmt::format("norm{}", suffix), conv.in_channels);
  layers.add<ReLU>(fmt::format("relu{}", suffix));
  layers.add<Conv2d>(fmt::format("conv{}", suffix), drawn_by_fan_in(conv));
}

// Each child adds channels to those that came before it.
class DenseBlock : public Module {
 public:
  DenseBlock() : Module("_DenseBlock") {}

 private:
  Value forward(const Values& inputs) override {
    Value features = inputs.front();
    for (const Child& layer : children()) {
      features = apply<Concatenate>({features, (*layer.module)(features)});
    }
    return features;
  }
};

struct DenseNetLayout {
  int64_t growth;
  Shape layers_in_blocks;
  // Its stem keeps the image's size.
  bool is_for_cifar = false;
};

// Huang, Liu, van der Maaten and Weinberger (2017), with bottlenecks and compression.
class DenseNet : public ImageClassifier {
 public:
  explicit DenseNet(DenseNetLayout layout) : layout_(std::move(layout)) {}

 private:
  void declare_own(Keys& keys) override {
    declare_share(keys, "drop_rate", dropout_, "the share of each layer's new features that is dropped");
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("DenseNet");
    auto& features = model->add<Sequential>("features");
    int64_t channels = 2 * layout_.growth;
    add_stem(features, image[0], channels);
    for (const auto [index, layers] : std::views::enumerate(layout_.layers_in_blocks)) {
      if (index > 0) {
        auto& transition = features.add<Sequential>(fmt::format("transition{}", index), "_Transition");
        add_preactivated(transition, "", {channels, channels / 2});
        transition.add<AvgPool2d>("pool", 2);
        channels /= 2;
      }
      auto& block = features.add<DenseBlock>(fmt::format("denseblock{}", index + 1));
      for (int64_t number = 1; number <= layers; ++number, channels += layout_.growth) {
        auto& layer = block.add<Sequential>(fmt::format("denselayer{}", number), "_DenseLayer");
        add_preactivated(layer, "1", {channels, 4 * layout_.growth});
        add_preactivated(layer, "2", {4 * layout_.growth, layout_.growth, 3});
        layer.add<Dropout>("dropout", dropout_);
      }
    }
    features.add<BatchNorm>("norm5", channels);
    model->add<ReLU>("relu");
    add_global_pool(*model);
    model->add<Linear>("classifier", channels, classes, true, Initialization{.bias = fills::zeros()});
    return model;
  }

  void add_stem(Sequential& features, int64_t in_channels, int64_t channels) const {
    if (layout_.is_for_cifar) {
      features.add<Conv2d>("conv0", drawn_by_fan_in({in_channels, channels, 3}));
      return;
    }
    features.add<Conv2d>("conv0", drawn_by_fan_in({in_channels, channels, 7, 2}));
    features.add<BatchNorm>("norm0", channels);
    features.add<ReLU>("relu0");
    add_stem_pool(features, "pool0");
  }

  DenseNetLayout layout_;
  double dropout_ = 0;
};

}  // namespace

void register_densenets(Registry& registry) {
  for (const auto& [depth, layout] : std::map<int, DenseNetLayout>{{121, {32, {6, 12, 24, 16}}},
                                                                   {161, {48, {6, 12, 36, 24}}},
                                                                   {169, {32, {6, 12, 32, 32}}},
                                                                   {201, {32, {6, 12, 48, 32}}}}) {
    registry.add<DenseNet>(fmt::format("densenet{}", depth), fmt::format("torchvision's DenseNet-{}", depth),
                           layout);
  }
  for (const auto& [growth, depth] : {std::pair{12, 100}, {24, 250}, {40, 190}}) {
    registry.add<DenseNet>(
        fmt::format("densenet_bc_k{}_depth{}", growth, depth),
        fmt::format("The CIFAR DenseNet-BC of {} layers that grows by {} channels", depth, growth),
        DenseNetLayout{growth, Shape(3, (depth - 4) / 6), true});
  }
}

}  // namespace retort
