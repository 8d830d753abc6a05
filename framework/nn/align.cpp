#include "nn/adaptation.h"
#include "nn/reshaping.h"
#include "nn/same_size_convolution.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

// Class tokens, which come first, get the mean of the others.
std::shared_ptr<Module> to_tokens(int64_t count) {
  const auto line_up = [count](const Tensors& inputs) {
    const at::Tensor patches = inputs[0].flatten(2).transpose(1, 2);
    return at::cat({patches.mean(1, true).expand({-1, count - patches.size(1), -1}), patches}, 1);
  };
  return std::make_shared<Function>("Tokens", line_up, "NTC");
}

class Align : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.optional("shape", shape_, "a sample's output, as [C], [T, C] or [C, H, W]").at_least(1);
    keys.optional("grid", grid_, "the rows and columns of the patches among those tokens")
        .at_least(1)
        .length(2);
    keys.optional("like", like,
                  "a value, such as teacher.layer2, whose shape the output has unless that is given");
    keys.check(like || !shape_.empty(), "shape", "give 'shape' or 'like'");
    keys.check(shape_.size() <= 3, "shape", "expected [C], [T, C] or [C, H, W]");
    keys.check(grid_.empty() || (shape_.size() == 2 && grid_.front() <= shape_[0] / grid_.back()), "grid",
               "it goes with a 'shape' of [T, C], and has at most T patches");
  }

  std::vector<std::string> size_keys() const override { return {"shape", "grid"}; }

  void size_like(Value wanted) override {
    const ValueInfo info = wanted.info();
    if (info.axes != "NC" && info.axes != "NTC" && info.axes != "NCHW") {
      throw Mistake(fmt::format("a value of shape {} holds no features", info.shape_text()));
    }
    shape_.assign(info.shape.begin() + 1, info.shape.end());
    if (info.axes == "NTC") {
      Mistakes().attempt({}, [&] { grid_ = grid_of(wanted); });  // A text's tokens have none.
    }
  }

  std::shared_ptr<Module> build(Value value) const override {
    if (shape_.empty()) {
      throw like_is_out_of_reach(*this);
    }
    const ValueInfo given = value.info();
    const bool makes_tokens = shape_.size() == 2;
    const int64_t width = makes_tokens ? shape_[1] : shape_[0];
    auto steps = std::make_shared<Sequential>("Align");
    if (shape_.size() == 1) {
      steps->adopt("pool", mean_pooling());
    }
    if (shape_.size() == 1 || (makes_tokens && given.axes == "NTC" && given.shape[1] == shape_[0])) {
      steps->add<Linear>("project", given.channels(), width);
      return steps;
    }
    if (makes_tokens && grid_.empty()) {
      throw Mistake(fmt::format("nothing says how {} is to become {} tokens", given.shape_text(), shape_[0]),
                    "`grid` does, if they are patches of an image");
    }
    steps->adopt("grid", to_feature_map(value));
    steps->adopt("resize", resizing(grid_of(value), makes_tokens ? grid_ : Shape{shape_[1], shape_[2]}));
    steps->add<Conv2d>("project", same_size(given.channels(), width, 1, /*bias=*/true));
    if (makes_tokens) {
      steps->adopt("tokens", to_tokens(shape_[0]));
    }
    return steps;
  }

  Shape shape_;
  Shape grid_;
};

}  // namespace

void register_align(Registry& registry) {
  registry.add<Align>("align", "Resizes and projects a map, tokens or a vector into another value's shape");
}

}  // namespace retort
