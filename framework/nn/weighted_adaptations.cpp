#include "nn/adaptation.h"
#include "nn/norm_layers.h"
#include "nn/simple_layers.h"
#include "nn/stack.h"
#include "nn/weighted_layers.h"

namespace retort {
namespace {

int64_t channels_of(Value value, bool fits, std::string_view wanted) {
  if (!fits) {
    throw Mistake(fmt::format("this adaptation takes {}, not {}", wanted, value.info().shape_text()));
  }
  return value.info().channels();
}

int64_t last_axis_features(Value value) {
  return channels_of(value, value.info().axes.ends_with('C'),
                     "features on the last axis (try `flatten` first)");
}

class ConvAdaptation : public WidthAdaptation {
 public:
  ConvAdaptation() { options_.kernel_size.clear(); }

  std::shared_ptr<Module> build(Value value) const override {
    ConvOptions sized = options_;
    sized.out_channels = width();
    sized.in_channels =
        in_channels_.value_or(channels_of(value, value.info().axes == "NCHW", "[N, C, H, W]"));
    if (sized.in_channels % sized.groups != 0 || sized.out_channels % sized.groups != 0) {
      throw Mistake(fmt::format("{} groups do not divide {} input and {} output channels", sized.groups,
                                sized.in_channels, sized.out_channels));
    }
    return std::make_shared<Conv2d>(sized);
  }

 protected:
  void declare_own(Keys& keys) override {
    keys.optional("in_channels", in_channels_, "input channels; inferred by default").at_least(1);
    declare_width(keys);
    declare_pair(keys, "kernel_size", options_.kernel_size, 1, "the kernel's size");
    declare_pair(keys, "stride", options_.stride, 1, "the step between outputs");
    declare_pair(keys, "padding", options_.padding, 0, "zeros added on each side");
    declare_pair(keys, "dilation", options_.dilation, 1, "the gap between the kernel's taps");
    keys.optional("groups", options_.groups, "independent groups of channels").at_least(1);
    keys.optional("bias", options_.bias, "whether to add a learnt bias");
  }

 private:
  std::optional<int64_t> in_channels_;
  ConvOptions options_;
};

class ConvRegressor : public ConvAdaptation {
 public:
  std::shared_ptr<Module> build(Value value) const override {
    auto regressor = std::make_shared<Sequential>("ConvReg");
    auto& layers = regressor->add<Sequential>("seq");  // torchdistill's name for it.
    layers.adopt("0", ConvAdaptation::build(value));
    layers.append<BatchNorm>(width());
    if (relu_) {
      layers.append<ReLU>();
    }
    return regressor;
  }

 private:
  void declare_own(Keys& keys) override {
    ConvAdaptation::declare_own(keys);
    keys.optional("relu", relu_, "whether to end with a ReLU");
  }

  bool relu_ = true;
};

class LinearAdaptation : public WidthAdaptation {
 public:
  LinearAdaptation() : WidthAdaptation("out_features") {}

 private:
  void declare_own(Keys& keys) override {
    keys.optional("in_features", in_features_, "input features; inferred by default").at_least(1);
    declare_width(keys);
    keys.optional("bias", bias_, "whether to add a learnt bias");
  }

  std::shared_ptr<Module> build(Value value) const override {
    return std::make_shared<Linear>(in_features_.value_or(last_axis_features(value)), width(), bias_);
  }

  std::optional<int64_t> in_features_;
  bool bias_ = true;
};

class BatchNormAdaptation : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.optional("eps", options_.eps, "added to the variance").above(0);
    keys.optional("momentum", options_.momentum, "a batch's share in the running statistics")
        .at_least(0)
        .at_most(1);
  }

  std::shared_ptr<Module> build(Value value) const override {
    const std::string axes = value.info().axes;
    const int64_t channels = channels_of(value, axes.starts_with("NC"), "[N, C] or [N, C, H, W]");
    return std::make_shared<BatchNorm>(channels, options_, axes == "NC" ? "BatchNorm1d" : "BatchNorm2d");
  }

  BatchNormOptions options_;
};

class LayerNormAdaptation : public Adaptation {
  void declare_own(Keys& keys) override { keys.optional("eps", eps_, "added to the variance").above(0); }

  std::shared_ptr<Module> build(Value value) const override {
    return std::make_shared<LayerNorm>(last_axis_features(value), eps_);
  }

  double eps_ = 1e-5;
};

class Stack : public Adaptation {
  void declare_own(Keys& keys) override {
    keys.required("layers", layers_, "the adaptations to run in order");
  }

  std::shared_ptr<Module> build(Value value) const override {
    NamedList<std::shared_ptr<Adaptation>> unnamed;
    for (const auto& layer : layers_) {
      unnamed.push_back({{}, layer, layer->where});
    }
    return build_stack(unnamed, value);
  }

  std::vector<std::shared_ptr<Adaptation>> layers_;
};

}  // namespace

void register_weighted_adaptations(Registry& registry) {
  registry.add<ConvRegressor>("conv_reg", "FitNet's regressor: convolution, BatchNorm and ReLU");
  registry.add<ConvAdaptation>("conv2d", "A convolution");
  registry.add<LinearAdaptation>("linear", "A fully connected layer");
  registry.add<BatchNormAdaptation>("batch_norm", "BatchNorm1d or BatchNorm2d, as the input needs");
  registry.add<LayerNormAdaptation>("layer_norm", "LayerNorm over the last axis");
  registry.add<Stack>("sequential", "Several adaptations in a row");
}

}  // namespace retort
