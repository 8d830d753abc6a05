#include "core/transfer.h"
#include "nn/adaptation.h"
#include "nn/simple_layers.h"

namespace retort {
namespace {

void require_image(Value value) {
  if (value.info().axes != "NCHW") {
    throw Mistake(fmt::format("this adaptation takes [N, C, H, W], not {}", value.info().shape_text()));
  }
}

template <class L>
class Keyless : public Adaptation {
  std::shared_ptr<Module> build(Value /*value*/) const override { return std::make_shared<L>(); }
};

class Fusable : public Adaptation {
 public:
  explicit Fusable(Activation activation) : activation_(activation) {}

 private:
  std::shared_ptr<Module> build(Value /*value*/) const override {
    return std::make_shared<Activate>(activation_);
  }

  Activation activation_;
};

class Elementwise : public Adaptation {
 public:
  Elementwise(std::string module_type, Function::Body body)
      : module_type_(std::move(module_type)), body_(std::move(body)) {}

 private:
  std::shared_ptr<Module> build(Value /*value*/) const override {
    return std::make_shared<Function>(module_type_, body_);
  }

  std::string module_type_;
  Function::Body body_;
};

class LeakyRelu : public Adaptation {
  void declare_own(Keys& keys) override { keys.optional("negative_slope", slope_, "the slope below zero"); }

  std::shared_ptr<Module> build(Value /*value*/) const override {
    return std::make_shared<Function>(
        "LeakyReLU", [slope = slope_](const Tensors& x) { return at::leaky_relu(x[0], slope); });
  }

  double slope_ = 0.01;
};

class DropoutAdaptation : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.optional("p", probability_, "the share of elements to drop").at_least(0).below(1);
  }

  std::shared_ptr<Module> build(Value /*value*/) const override {
    return std::make_shared<Dropout>(probability_);
  }

  double probability_ = 0.5;
};

class Pool : public Adaptation {
 public:
  explicit Pool(bool takes_maximum) : takes_maximum_(takes_maximum) {}

 private:
  void declare_own(Keys& keys) override {
    declare_pair(keys, "kernel_size", kernel_size_, 1, "the window's size");
    keys.optional("stride", stride_, "the step between windows; the window's size by default").at_least(1);
    declare_pair(keys, "padding", padding_, 0, "padding on each side");
  }

  std::shared_ptr<Module> build(Value value) const override {
    require_image(value);
    if (takes_maximum_) {
      return std::make_shared<MaxPool2d>(kernel_size_, stride_, padding_);
    }
    return std::make_shared<Function>("AvgPool2d", [*this](const Tensors& inputs) {
      return at::avg_pool2d(inputs[0], kernel_size_, stride_, padding_);
    });
  }

  bool takes_maximum_;
  Shape kernel_size_;
  Shape stride_;
  Shape padding_{0};
};

class AdaptivePool : public Adaptation {
  void declare_own(Keys& keys) override { declare_pair(keys, "output_size", size_, 1, "the output's size"); }

  std::shared_ptr<Module> build(Value value) const override {
    require_image(value);
    return std::make_shared<AdaptiveAvgPool2d>(size_);
  }

  Shape size_;
};

class Upsample : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.optional("size", size_, "the output's size").at_least(1);
    keys.optional("scale_factor", scale_, "the output's size as a multiple of the input's").above(0);
    keys.optional("mode", mode_, "how to interpolate").one_of({"nearest", "bilinear"});
    keys.check(size_.empty() == scale_.has_value(), "size", "give either 'size' or 'scale_factor'");
    keys.check(size_.size() <= 2, "size", "expected one number, or two for height and width");
  }

  std::shared_ptr<Module> build(Value value) const override {
    require_image(value);
    return std::make_shared<Function>("Upsample",
                                      [*this](const Tensors& inputs) { return resize(inputs[0]); });
  }

  at::Tensor resize(const at::Tensor& image) const {
    const auto scaled = [&](int64_t axis) {
      return static_cast<int64_t>(static_cast<double>(image.size(axis)) * *scale_);
    };
    const Shape size = scale_ ? Shape{scaled(2), scaled(3)} : Shape{size_.front(), size_.back()};
    return mode_ == "nearest" ? at::upsample_nearest2d(image, size, scale_, scale_)
                              : at::upsample_bilinear2d(image, size, /*align_corners=*/false, scale_, scale_);
  }

  Shape size_;
  std::optional<double> scale_;
  std::string mode_ = "nearest";
};

class Select : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.required("indices", indices_, "the classes or channels to keep, in their new order").at_least(0);
    keys.check(!indices_.empty(), "indices", "keep at least one");
  }

  std::shared_ptr<Module> build(Value value) const override {
    if (const int64_t highest = std::ranges::max(indices_); highest >= value.info().channels()) {
      throw Mistake(fmt::format("cannot keep index {} of {} classes or channels, which count from 0", highest,
                                value.info().channels()));
    }
    return std::make_shared<Function>("Select", [indices = DeviceConstant(at::tensor(indices_)),
                                                 axis = value.info().channel_axis()](const Tensors& inputs) {
      return inputs[0].index_select(axis, indices.on(inputs[0].device()));
    });
  }

  Shape indices_;
};

}  // namespace

void register_simple_adaptations(Registry& registry) {
  const auto add_elementwise = [&](const char* name, const char* type, const char* help,
                                   const Function::Body& body) {
    registry.add<Elementwise>(name, help, type, body);
  };
  registry.add<Keyless<ReLU>>("relu", "max(x, 0)");
  registry.add<LeakyRelu>("leaky_relu", "x, scaled down where it is negative");
  registry.add<Fusable>("gelu", "The exact GELU", Activation::kGelu);
  registry.add<Fusable>("silu", "x times sigmoid(x)", Activation::kSilu);
  registry.add<Fusable>("relu6", "min(max(x, 0), 6)", Activation::kRelu6);
  registry.add<Fusable>("hardswish", "x times relu6(x + 3) / 6", Activation::kHardswish);
  registry.add<Fusable>("sigmoid", "The logistic function", Activation::kSigmoid);
  add_elementwise("tanh", "Tanh", "The hyperbolic tangent", [](const Tensors& x) { return x[0].tanh(); });
  add_elementwise("identity", "Identity", "Passes its input on", [](const Tensors& x) { return x[0]; });
  registry.add<DropoutAdaptation>("dropout", "Zeroes random elements in training");
  registry.add<Keyless<Flatten>>("flatten", "Joins all axes after the first");
  registry.add<Pool>("max_pool2d", "The maximum of each window", true);
  registry.add<Pool>("avg_pool2d", "The mean of each window", false);
  registry.add<AdaptivePool>("adaptive_avg_pool2d", "Mean pooling to a given size");
  registry.add<Upsample>("upsample", "Resizes a feature map");
  registry.add<Select>("select", "Keeps some classes or channels, to map one model's onto another's");
}

}  // namespace retort
