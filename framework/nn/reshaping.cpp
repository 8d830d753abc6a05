#include "nn/reshaping.h"

#include "core/error.h"
#include "nn/recorder.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

class MeanPooling : public Module {
 public:
  MeanPooling() : Module("MeanPooling") {}

 private:
  Value forward(const Values& inputs) override {
    const Value value = inputs.front();
    const std::string axes = value.info().axes;
    if (axes == "NC") {
      return value;
    }
    if (axes == "NCHW") {
      return apply<Flatten>({apply<AdaptiveAvgPool2d>(inputs, Shape{1, 1})});
    }
    if (axes != "NTC") {
      throw Mistake(fmt::format("a value of shape {} holds no features", value.info().shape_text()));
    }
    const std::optional<Value> mask = value.mask();
    return apply<Function>(mask ? Values{value, *mask} : Values{value}, "TokenMean", token_mean, "NC");
  }

  static at::Tensor token_mean(const Tensors& inputs) {
    if (inputs.size() == 1) {
      return inputs[0].mean(1);
    }
    const at::Tensor is_real = inputs[1].to(at::kBool).unsqueeze(2);
    return at::where(is_real, inputs[0], 0).sum(1, false, at::kFloat) / is_real.sum(1).clamp_min(1);
  }
};

// The map that tokens were cut from: the nearest that they are computed from, or else the batch's images.
Shape image_behind(Value tokens) {
  const std::vector<Node>& nodes = tokens.recorder->graph().nodes;
  const Node* node = &nodes[tokens.id];
  while (node->info.axes != "NCHW" && !node->inputs.empty()) {
    node = &nodes[node->inputs.front()];
  }
  return node->info.axes == "NCHW" ? node->info.shape : tokens.recorder->example().at("inputs").sizes().vec();
}

// The finest grid of square patches that has no more of them than there are tokens.
Shape token_grid(int64_t tokens, int64_t height, int64_t width) {
  constexpr int64_t kMostClassTokens = 8;
  const auto fits = [&](const Shape& grid) {
    return grid[0] * grid[1] <= tokens && tokens - grid[0] * grid[1] <= kMostClassTokens;
  };
  for (int64_t patch = 1; patch <= std::min(height, width); ++patch) {
    if (const Shape grid{height / patch, width / patch}; fits(grid)) {
      return grid;
    }
  }
  throw Mistake(
      fmt::format("{} tokens form no grid of square patches on {}x{} pixels", tokens, height, width));
}

}  // namespace

Shape grid_of(Value value) {
  const ValueInfo info = value.info();
  if (info.axes == "NCHW" || info.axes == "NC") {
    return info.axes == "NC" ? Shape{1, 1} : Shape{info.shape[2], info.shape[3]};
  }
  const Shape image = image_behind(value);
  if (info.axes != "NTC" || image.size() != 4) {
    throw Mistake(fmt::format("a value of shape {} is neither a feature map nor an image's patch tokens",
                              info.shape_text()));
  }
  return token_grid(info.shape[1], image[2], image[3]);
}

std::shared_ptr<Module> to_feature_map(Value value) {
  const Shape grid = grid_of(value);
  if (value.info().axes == "NCHW") {
    return std::make_shared<Sequential>();
  }
  const auto lay_out = [grid](const Tensors& inputs) {
    const at::Tensor tokens = inputs[0].dim() == 2 ? inputs[0].unsqueeze(1) : inputs[0];
    return tokens.slice(1, -grid[0] * grid[1]).contiguous().unflatten(1, grid).permute({0, 3, 1, 2});
  };
  return std::make_shared<Function>("TokenGrid", lay_out, "NCHW");
}

std::shared_ptr<Module> mean_pooling() { return std::make_shared<MeanPooling>(); }

std::shared_ptr<Module> resizing(const Shape& from, const Shape& to) {
  if (from == to) {
    return std::make_shared<Sequential>();
  }
  if (to[0] <= from[0] && to[1] <= from[1]) {
    return std::make_shared<AdaptiveAvgPool2d>(to);
  }
  return std::make_shared<Function>("Upsample", [to](const Tensors& inputs) {
    return at::upsample_bilinear2d(inputs[0], to, /*align_corners=*/false);
  });
}

}  // namespace retort
