#pragma once

#include <functional>

#include "nn/activation.h"
#include "nn/module.h"

namespace retort {

// Any tensor code without state, as one opaque node.
class Function : public Layer {
 public:
  using Body = std::function<at::Tensor(const Tensors&)>;

  Function(std::string type, Body body, std::string axes = {})
      : Layer(std::move(type)), body_(std::move(body)), axes_(std::move(axes)) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    return body_(inputs);
  }
  std::string output_axes() const override { return axes_; }

 private:
  Body body_;
  std::string axes_;
};

at::Tensor activate(const at::Tensor& input, Activation activation);

// Activations and Add have classes of their own so that fusion can recognise them.
class Activate : public Function {
 public:
  explicit Activate(Activation kind);

  const Activation activation;
};

class ReLU : public Activate {
 public:
  ReLU() : Activate(Activation::kRelu) {}
};

class Add : public Function {
 public:
  Add();
};

// Keeps the sample axis and joins the others.
class Flatten : public Function {
 public:
  Flatten();
};

class AdaptiveAvgPool2d : public Function {
 public:
  explicit AdaptiveAvgPool2d(const Shape& size);

  const Shape output_size;
};

// Square windows that lie side by side.
class AvgPool2d : public Function {
 public:
  explicit AvgPool2d(int64_t size);
};

// Square windows, with the same stride and padding on both axes.
struct PoolWindows {
  int64_t size;
  int64_t stride;
  int64_t padding;

  bool operator==(const PoolWindows&) const = default;
};

class MaxPool2d : public Function {
 public:
  MaxPool2d(const Shape& kernel_size, const Shape& stride, const Shape& padding);

  // Whether the windows are 2x2 and side by side.
  bool halves() const { return windows == PoolWindows{2, 2, 0}; }

  // Empty if the two axes differ.
  const std::optional<PoolWindows> windows;
};

class Dropout : public Layer {
 public:
  explicit Dropout(double probability, std::string type = "Dropout")
      : Layer(std::move(type)), probability_(probability) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;

  double probability() const { return probability_; }
  bool drops() const { return probability_ > 0; }

 private:
  virtual Shape mask_shape(const at::Tensor& input) const { return input.sizes().vec(); }

  double probability_;
};

// Drops whole samples.
class StochasticDepth : public Dropout {
 public:
  explicit StochasticDepth(double probability) : Dropout(probability, "StochasticDepth") {}

 private:
  Shape mask_shape(const at::Tensor& input) const override;
};

// Records a layer that is no child of the model, as PyTorch's functional calls are.
template <class L, class... Arguments>
Value apply(const Values& inputs, Arguments&&... arguments) {
  return (*std::make_shared<L>(std::forward<Arguments>(arguments)...))(inputs);
}

inline Value operator+(Value left, Value right) { return apply<Add>({left, right}); }

}  // namespace retort
