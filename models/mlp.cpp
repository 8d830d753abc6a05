#include "models/classifier.h"
#include "models/models.h"

namespace retort {
namespace {

class Mlp : public Architecture {
  void declare(Keys& keys) override {
    head_.declare(keys);
    keys.optional("in_features", in_features_, "the numbers in one sample; the data's by default")
        .at_least(1);
    keys.optional("num_classes", num_classes_, "the outputs; the data's classes by default").at_least(1);
  }

  std::shared_ptr<Module> build(const DataShape& data) override {
    in_features_ = in_features_.value_or(c10::multiply_integers(data.sample));
    auto model = std::make_shared<Sequential>("Mlp");
    head_.add_to(*model, *in_features_, data.resolve_classes(num_classes_));
    return model;
  }

  DenseHead head_{.hidden = {256}};
  std::optional<int64_t> in_features_;
  std::optional<int64_t> num_classes_;
};

}  // namespace

void register_mlp(Registry& registry) {
  registry.add<Mlp>("mlp", "Fully connected layers on the flattened input");
}

}  // namespace retort
