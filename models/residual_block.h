#pragma once

#include "models/blocks.h"

namespace retort {

// relu(branch + shortcut). The branch is `conv<i>` and `bn<i>` for each convolution, with `relu` between
// them, and the shortcut is `downsample` where the shape changes.
class ResidualBlock : public Module {
 public:
  ResidualBlock(std::string type, const std::vector<SquareConvolution>& branch);

 private:
  Value forward(const Values& inputs) override;

  std::vector<std::pair<Conv2d*, BatchNorm*>> branch_;
  ReLU* relu_ = nullptr;
  Sequential* downsample_ = nullptr;
};

// Two 3x3 convolutions.
class BasicBlock : public ResidualBlock {
 public:
  BasicBlock(int64_t in_channels, int64_t channels, int64_t stride)
      : ResidualBlock("BasicBlock", {{in_channels, channels, 3, stride}, {channels, channels, 3}}) {}
};

}  // namespace retort
