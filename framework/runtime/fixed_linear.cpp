#include "runtime/fixed_linear.h"

#include "nn/weighted_layers.h"
#include "passes/readers.h"

namespace retort {
namespace {

class FixedLinear : public Layer {
 public:
  // `after` is what the convolution leaves undone.
  FixedLinear(std::shared_ptr<const Layer> convolution, Epilogue after)
      : Layer("FixedLinear"), convolution_(std::move(convolution)), after_(after) {}

  at::Tensor compute(const Tensors& inputs, const LayerCall& call) const override {
    Tensors images;
    for (const at::Tensor& input : inputs) {
      images.push_back(input.reshape({1, 1, -1, input.size(-1)}).movedim(3, 1));
    }
    Shape shape = inputs[0].sizes().vec();
    shape.back() = -1;
    return after_.apply(convolution_->compute(images, call).movedim(1, 3).reshape(shape), inputs);
  }

 private:
  std::shared_ptr<const Layer> convolution_;
  Epilogue after_;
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
  // A convolution would round the sum, which in a transformer is meant to stay in fp32.
  const bool adds_apart = epilogue.add && precision.is_emulated();
  auto convolution = fuser(node, adds_apart ? Epilogue() : epilogue, precision);
  return convolution
             ? std::make_shared<FixedLinear>(std::move(convolution), adds_apart ? epilogue : Epilogue())
             : nullptr;
}

}  // namespace retort
