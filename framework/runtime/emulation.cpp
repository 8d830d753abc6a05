#include "runtime/emulation.h"

#include "nn/weighted_layers.h"

namespace retort {
namespace {

template <class L>
class Emulated : public Layer {
 public:
  Emulated(std::shared_ptr<const L> layer, Epilogue epilogue, Precision precision)
      : Layer("Emulated" + layer->type()),
        layer_(std::move(layer)),
        epilogue_(epilogue),
        precision_(precision) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& /*call*/) const override {
    const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
    const at::Tensor output = layer_->compute_with(
        precision_.operand(inputs[0]), precision_.operand(layer_->weight), precision_.operand(layer_->bias));
    return epilogue_.apply(precision_.result(output), inputs);
  }

 private:
  std::shared_ptr<const L> layer_;
  Epilogue epilogue_;
  Precision precision_;
};

template <class L>
std::shared_ptr<const Layer> emulate(const Node& head, Epilogue epilogue, Precision precision) {
  auto layer = std::dynamic_pointer_cast<const L>(head.layer);
  return layer ? std::make_shared<Emulated<L>>(std::move(layer), epilogue, precision) : nullptr;
}

}  // namespace

std::shared_ptr<const Layer> emulate_precision(const Node& head, Epilogue epilogue, Precision precision) {
  if (!precision.is_emulated()) {
    return nullptr;
  }
  auto convolution = emulate<Conv2d>(head, epilogue, precision);
  return convolution ? convolution : emulate<Linear>(head, epilogue, precision);
}

}  // namespace retort
