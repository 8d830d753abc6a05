#pragma once

#include "nn/module.h"

namespace retort {

// One input of a loss and its target, in the graph that is being recorded.
struct HookedPair {
  Value input;
  Value target;
};

// Where a loss keeps modules of its own, such as a projector. They run in the stage's graph, as adaptations
// do.
class Heads {
 public:
  Heads(Module& holder, std::string path, RandomKey key)
      : holder_(holder), path_(std::move(path)), key_(key) {}

  const std::string& path() const { return path_; }
  // A place within this one.
  Heads part(const std::string& name) const;

  // Initialises a module, and keeps it under `name`.
  void keep(const std::string& name, const std::shared_ptr<Module>& module) const;
  // Also records it.
  Value run(const std::string& name, const std::shared_ptr<Module>& module, const Values& inputs) const;

  // Both values as [N, C, H, W]; and with the larger averaged down to the size of the smaller.
  HookedPair as_maps(HookedPair pair) const;
  HookedPair as_equal_maps(HookedPair pair) const;
  // Both values as [N, C]: their means over pixels or real tokens.
  HookedPair as_vectors(HookedPair pair) const;
  // Gives the input map its target's width by a 1x1 convolution, unless it has that.
  HookedPair with_equal_widths(HookedPair maps) const;

 private:
  Module& holder_;
  std::string path_;
  RandomKey key_;
};

}  // namespace retort
