#pragma once

#include "nn/simple_layers.h"

// Layers that cut, join and weigh the channels of images. Each keeps channels-last images so, in both passes.
namespace retort {

class ChannelRange : public Function {
 public:
  ChannelRange(int64_t first, int64_t count);
};

class Concatenate : public Function {
 public:
  Concatenate();
};

// Takes channels from its two inputs in turn: a concatenation and a channel shuffle in two groups.
class Interleave : public Function {
 public:
  Interleave();
};

// Multiplies images by a second input of one pixel.
class ScaleChannels : public Function {
 public:
  ScaleChannels();
};

}  // namespace retort
