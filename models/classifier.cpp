#include "models/classifier.h"

#include "nn/simple_layers.h"
#include "nn/weighted_layers.h"

namespace retort {

void ImageClassifier::declare(Keys& keys) {
  declare_own(keys);
  keys.optional("in_channels", in_channels_, "the images' channels; the data's by default").at_least(1);
  keys.optional("num_classes", num_classes_, "the classes to score; the data's by default").at_least(1);
}

std::shared_ptr<Module> ImageClassifier::build(const DataShape& data) {
  in_channels_ = in_channels_.value_or(data.image_channels());
  return make({*in_channels_, data.sample[1], data.sample[2]}, data.resolve_classes(num_classes_));
}

void declare_share(Keys& keys, std::string_view name, double& share, std::string_view help) {
  keys.optional(name, share, help).at_least(0).below(1);
}

void DenseHead::declare(Keys& keys) {
  keys.optional("hidden", hidden, "the width of each hidden layer").at_least(1);
  declare_share(keys, "dropout", dropout,
                "the share of features dropped after each hidden layer, or before `fc` if there is none");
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
