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

}  // namespace

Shape grid_of(const ValueInfo& value, const NamedTensors& example) {
  if (value.axes == "NCHW" || value.axes == "NC") {
    return value.axes == "NC" ? Shape{1, 1} : Shape{value.shape[2], value.shape[3]};
  }
  const at::Tensor& images = example.at("inputs");
  if (value.axes != "NTC" || images.dim() != 4) {
    throw Mistake(fmt::format("a value of shape {} is neither a feature map nor an image's patch tokens",
                              value.shape_text()));
  }
  // The grid has the image's proportions.
  const double aspect = static_cast<double>(images.size(2)) / images.size(3);
  const auto height = std::max<int64_t>(1, std::sqrt(value.shape[1] * aspect + 0.5));
  return {height, std::max<int64_t>(1, std::llround(height / aspect))};
}

std::shared_ptr<Module> to_feature_map(Value value) {
  const Shape grid = grid_of(value.info(), value.recorder->example());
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
