#pragma once

#include <functional>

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

// ReLU and Add have classes of their own so that fusion can recognise them.
class ReLU : public Function {
 public:
  ReLU();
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
  explicit AdaptiveAvgPool2d(const Shape& output_size);
};

class MaxPool2d : public Function {
 public:
  MaxPool2d(const Shape& kernel_size, const Shape& stride, const Shape& padding);

  // Whether the windows are 2x2 and side by side.
  bool halves() const { return halves_; }

 private:
  bool halves_;
};

class Dropout : public Layer {
 public:
  explicit Dropout(double probability) : Layer("Dropout"), probability_(probability) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override;

  bool drops() const { return probability_ > 0; }

 private:
  double probability_;
};

// Records a layer that is no child of the model, as PyTorch's functional calls are.
template <class L, class... Arguments>
Value apply(const Values& inputs, Arguments&&... arguments) {
  return (*std::make_shared<L>(std::forward<Arguments>(arguments)...))(inputs);
}

inline Value operator+(Value left, Value right) { return apply<Add>({left, right}); }

}  // namespace retort
