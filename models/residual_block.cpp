#include "models/residual_block.h"

#include <spdlog/fmt/fmt.h>

namespace retort {

ResidualBlock::ResidualBlock(std::string type, const std::vector<SquareConvolution>& branch)
    : Module(std::move(type)) {
  SquareConvolution shortcut{branch.front().in_channels, branch.back().out_channels};
  for (const SquareConvolution& conv : branch) {
    const size_t number = branch_.size() + 1;
    auto& convolution = add<Conv2d>(fmt::format("conv{}", number), conv);
    branch_.emplace_back(&convolution, &add<BatchNorm>(fmt::format("bn{}", number), conv.out_channels));
    relu_ = relu_ != nullptr ? relu_ : &add<ReLU>("relu");
    shortcut.stride *= conv.stride;
  }
  if (shortcut.stride != 1 || shortcut.in_channels != shortcut.out_channels) {
    downsample_ = &add<Sequential>("downsample");
    append_conv_norm(*downsample_, shortcut);
  }
}

Value ResidualBlock::forward(const Values& inputs) {
  const Value input = inputs.front();
  Value value = input;
  for (const auto& [conv, norm] : branch_) {
    value = (*norm)((*conv)(conv == branch_.front().first ? value : (*relu_)(value)));
  }
  return (*relu_)(value + (downsample_ != nullptr ? (*downsample_)(input) : input));
}

}  // namespace retort
