#include "models/classifier.h"
#include "models/models.h"
#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

ConvOptions convolution(int64_t in_channels, int64_t out_channels, int64_t size, int64_t stride) {
  return {.in_channels = in_channels,
          .out_channels = out_channels,
          .kernel_size = {size, size},
          .stride = {stride, stride},
          .padding = {size / 2, size / 2},
          .bias = false,
          .init = ConvOptions::Init::kKaimingFanOut};
}

class BasicBlock : public Module {
 public:
  BasicBlock(int64_t in_channels, int64_t channels, int64_t stride)
      : Module("BasicBlock"),
        conv1_(add<Conv2d>("conv1", convolution(in_channels, channels, 3, stride))),
        bn1_(add<BatchNorm>("bn1", channels)),
        relu_(add<ReLU>("relu")),
        conv2_(add<Conv2d>("conv2", convolution(channels, channels, 3, 1))),
        bn2_(add<BatchNorm>("bn2", channels)) {
    if (stride != 1 || in_channels != channels) {
      downsample_ = &add<Sequential>("downsample");
      downsample_->append<Conv2d>(convolution(in_channels, channels, 1, stride));
      downsample_->append<BatchNorm>(channels);
    }
  }

 private:
  Value forward(const Values& inputs) override {
    const Value input = inputs.front();
    const Value branch = bn2_(conv2_(relu_(bn1_(conv1_(input)))));
    return relu_(branch + (downsample_ != nullptr ? (*downsample_)(input) : input));
  }

  Conv2d& conv1_;
  BatchNorm& bn1_;
  ReLU& relu_;
  Conv2d& conv2_;
  BatchNorm& bn2_;
  Sequential* downsample_ = nullptr;
};

// The stem's width, and then each of the three groups'.
using Widths = std::array<int64_t, 4>;

// He, Zhang, Ren and Sun (2016), with projection shortcuts and torchdistill's names.
class CifarResNet : public Architecture {
 public:
  CifarResNet(int64_t depth, Widths widths) : blocks_in_group_((depth - 2) / 6), widths_(widths) {}

 private:
  void declare(Keys& keys) override { sizes_.declare(keys); }

  std::shared_ptr<Module> build(const DataShape& data) override {
    sizes_.resolve(data);
    auto model = std::make_shared<Sequential>("ResNet");
    model->add<Conv2d>("conv1", convolution(*sizes_.in_channels, widths_[0], 3, 1));
    model->add<BatchNorm>("bn1", widths_[0]);
    model->add<ReLU>("relu");
    for (size_t group = 1; group < widths_.size(); ++group) {
      auto& layer = model->add<Sequential>(fmt::format("layer{}", group));
      layer.append<BasicBlock>(widths_[group - 1], widths_[group], group == 1 ? 1 : 2);
      for (int64_t block = 1; block < blocks_in_group_; ++block) {
        layer.append<BasicBlock>(widths_[group], widths_[group], 1);
      }
    }
    model->add<AdaptiveAvgPool2d>("avgpool", Shape{1, 1});
    model->add<Flatten>("flatten");
    model->add<Linear>("fc", widths_.back(), *sizes_.num_classes);
    return model;
  }

  int64_t blocks_in_group_;
  Widths widths_;
  ImageClassifierSizes sizes_;
};

}  // namespace

void register_cifar_resnets(Registry& registry) {
  for (const int64_t depth : {8, 14, 20, 32, 44, 56, 110}) {
    registry.add<CifarResNet>(fmt::format("resnet{}", depth),
                              fmt::format("The CIFAR ResNet of {} layers", depth), depth,
                              Widths{16, 16, 32, 64});
  }
  for (const int64_t depth : {8, 32}) {
    registry.add<CifarResNet>(fmt::format("resnet{}x4", depth),
                              fmt::format("The CIFAR ResNet of {} layers, four times as wide", depth), depth,
                              Widths{32, 64, 128, 256});
  }
}

}  // namespace retort
