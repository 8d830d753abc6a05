#include "models/classifier.h"
#include "models/models.h"
#include "models/residual_block.h"

namespace retort {
namespace {

// The stem's width, and then each of the three groups'.
using Widths = std::array<int64_t, 4>;

// He, Zhang, Ren and Sun (2016), with projection shortcuts and torchdistill's names.
class CifarResNet : public ImageClassifier {
 public:
  CifarResNet(int64_t depth, Widths widths) : blocks_in_group_((depth - 2) / 6), widths_(widths) {}

 private:
  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("ResNet");
    model->add<Conv2d>("conv1", SquareConvolution{image[0], widths_[0], 3});
    model->add<BatchNorm>("bn1", widths_[0]);
    model->add<ReLU>("relu");
    for (size_t group = 1; group < widths_.size(); ++group) {
      auto& layer = model->add<Sequential>(fmt::format("layer{}", group));
      layer.append<BasicBlock>(widths_[group - 1], widths_[group], group == 1 ? 1 : 2);
      for (int64_t block = 1; block < blocks_in_group_; ++block) {
        layer.append<BasicBlock>(widths_[group], widths_[group], 1);
      }
    }
    add_global_pool(*model);
    model->add<Linear>("fc", widths_.back(), classes);
    return model;
  }

  int64_t blocks_in_group_;
  Widths widths_;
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
