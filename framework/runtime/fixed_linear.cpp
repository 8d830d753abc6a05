#include "runtime/fixed_linear.h"

#include "nn/weighted_layers.h"
#include "passes/readers.h"

namespace retort {
namespace {

class FixedLinear : public Layer {
 public:
  FixedLinear(std::shared_ptr<const Layer> convolution, Epilogue epilogue)
      : Layer("FixedLinear"), convolution_(std::move(convolution)), epilogue_(epilogue) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    Shape shape = inputs[0].sizes().vec();
    const at::Tensor image = inputs[0].reshape({1, 1, -1, shape.back()}).movedim(3, 1);
    shape.back() = -1;
    return epilogue_.apply(convolution_->compute({image}, call).movedim(1, 3).reshape(shape), inputs);
  }

 private:
  std::shared_ptr<const Layer> convolution_;
  Epilogue epilogue_;
};

}  // namespace

std::shared_ptr<const Layer> fixed_linear(const Node& head, Epilogue epilogue, Precision precision,
                                          CpuFuser fuser) {
  const auto* linear = head.layer_as<Linear>();
  if (linear == nullptr || !is_fixed(head) || precision.arithmetic != at::kFloat) {
    return nullptr;
  }
  const auto conv = std::make_shared<Conv2d>(ConvOptions{.in_channels = linear->weight.size(1),
                                                         .out_channels = linear->weight.size(0),
                                                         .bias = linear->bias.defined()});
  conv->weight.set_data(linear->weight.detach().unsqueeze(2).unsqueeze(3));
  if (linear->bias.defined()) {
    conv->bias.set_data(linear->bias.detach());
  }
  Node node = head;
  node.layer = conv;
  node.info.shape = {1, conv->options.out_channels, 1, 1};
  auto convolution = fuser(node, {}, precision);
  return convolution ? std::make_shared<FixedLinear>(std::move(convolution), epilogue) : nullptr;
}

}  // namespace retort
