#include "models/classifier.h"
#include "models/models.h"
#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

class ConvNet : public ImageClassifier {
  void declare_own(Keys& keys) override {
    keys.optional("channels", channels_, "the width of each block; every block halves the image").at_least(1);
    head_.declare(keys);
  }

  std::shared_ptr<Module> make(const Shape& image, int64_t classes) const override {
    auto model = std::make_shared<Sequential>("ConvNet");
    auto& features = model->add<Sequential>("features");
    Shape shape = image;
    for (const int64_t width : channels_) {
      auto& block = features.append<Sequential>();
      block.add<Conv2d>("conv", ConvOptions{.in_channels = shape[0],
                                            .out_channels = width,
                                            .kernel_size = {3, 3},
                                            .padding = {1, 1},
                                            .bias = false});
      block.add<BatchNorm>("bn", width);
      block.add<ReLU>("relu");
      block.add<MaxPool2d>("pool", Shape{2}, Shape{2}, Shape{0});
      shape = {width, shape[1] / 2, shape[2] / 2};
    }
    if (c10::multiply_integers(shape) == 0) {
      throw Mistake(
          fmt::format("{} blocks halve a {}x{} image to nothing", channels_.size(), image[1], image[2]));
    }
    head_.add_to(*model, c10::multiply_integers(shape), classes);
    return model;
  }

  Shape channels_{32, 64};
  DenseHead head_;
};

}  // namespace

void register_convnet(Registry& registry) {
  registry.add<ConvNet>(
      "convnet", "Blocks of convolution, BatchNorm, ReLU and max-pooling, then fully connected layers");
}

}  // namespace retort
