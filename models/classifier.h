#pragma once

#include "config/keys.h"
#include "nn/architecture.h"

namespace retort {

// A model that scores the classes of images.
class ImageClassifier : public Architecture {
 public:
  void declare(Keys& keys) final;
  std::shared_ptr<Module> build(const DataShape& data) final;

 private:
  virtual void declare_own(Keys& /*keys*/) {}
  // `image` is [C, H, W].
  virtual std::shared_ptr<Module> make(const Shape& image, int64_t classes) const = 0;

  std::optional<int64_t> in_channels_;
  std::optional<int64_t> num_classes_;
};

// A key from 0 up to 1, such as a dropout's.
void declare_share(Keys& keys, std::string_view name, double& share, std::string_view help);

// Fully connected layers with ReLU and dropout between them: `flatten`, `hidden.<i>.linear` and `fc`.
struct DenseHead {
  Shape hidden;
  double dropout = 0;

  void declare(Keys& keys);
  void add_to(Sequential& model, int64_t features, int64_t classes) const;
};

}  // namespace retort
