#include "models/classifier.h"

#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {

void ImageClassifierSizes::declare(Keys& keys) {
  keys.optional("in_channels", in_channels, "the images' channels; the data's by default").at_least(1);
  keys.optional("num_classes", num_classes, "the classes to score; the data's by default").at_least(1);
}

void ImageClassifierSizes::resolve(const DataShape& data) {
  in_channels = in_channels.value_or(data.image_channels());
  data.resolve_classes(num_classes);
}

void DenseHead::declare(Keys& keys) {
  keys.optional("hidden", hidden, "the width of each hidden layer").at_least(1);
  keys.optional("dropout", dropout,
                "the share of features dropped after each hidden layer, or before `fc` if there is none")
      .at_least(0)
      .below(1);
}

void DenseHead::add_to(Sequential& model, int64_t features, int64_t classes) const {
  model.add<Flatten>("flatten");
  if (hidden.empty()) {
    model.add<Dropout>("dropout", dropout);
  } else {
    auto& layers = model.add<Sequential>("hidden");
    for (const int64_t width : hidden) {
      auto& layer = layers.append<Sequential>();
      layer.add<Linear>("linear", std::exchange(features, width), width);
      layer.add<ReLU>("relu");
      layer.add<Dropout>("dropout", dropout);
    }
  }
  model.add<Linear>("fc", features, classes);
}

}  // namespace retort
