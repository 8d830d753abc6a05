#include "nn/adaptation.h"
#include "nn/recorder.h"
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
    keys.optional("like", like,
                  "a value, such as teacher.layer2, whose shape the output has unless that is given");
    keys.check(like || !shape_.empty(), "shape", "give 'shape' or 'like'");
    keys.check(shape_.size() <= 3, "shape", "expected [C], [T, C] or [C, H, W]");
  }

  std::string size_key() const override { return "shape"; }

  void size_like(const ValueInfo& wanted) override {
    if (!std::ranges::contains(kAxes, wanted.axes)) {
      throw Mistake(fmt::format("a value of shape {} holds no features", wanted.shape_text()));
    }
    shape_.assign(wanted.shape.begin() + 1, wanted.shape.end());
  }

  std::shared_ptr<Module> build(Value value) const override {
    if (shape_.empty()) {
      throw like_is_out_of_reach(*this);
    }
    const ValueInfo given = value.info();
    ValueInfo wanted{{given.shape.front()}, given.dtype, std::string(kAxes.at(shape_.size() - 1)), {}};
    wanted.shape.append_range(shape_);
    auto steps = std::make_shared<Sequential>("Align");
    if (wanted.axes == "NC") {
      steps->adopt("pool", mean_pooling());
    }
    if (wanted.axes == "NC" || (wanted.axes == "NTC" && given.axes == "NTC" && given.shape[1] == shape_[0])) {
      steps->add<Linear>("project", given.channels(), wanted.channels());
      return steps;
    }
    const NamedTensors& example = value.recorder->example();
    steps->adopt("grid", to_feature_map(value));
    steps->adopt("resize", resizing(grid_of(given, example), grid_of(wanted, example)));
    steps->add<Conv2d>("project", same_size(given.channels(), wanted.channels(), 1, /*bias=*/true));
    if (wanted.axes == "NTC") {
      steps->adopt("tokens", to_tokens(shape_[0]));
    }
    return steps;
  }

  static constexpr std::array<std::string_view, 3> kAxes{"NC", "NTC", "NCHW"};

  Shape shape_;
};

}  // namespace

void register_align(Registry& registry) {
  registry.add<Align>("align", "Resizes and projects a map, tokens or a vector into another value's shape");
}

}  // namespace retort
