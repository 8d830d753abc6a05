#pragma once

#include <ATen/core/Generator.h>

#include <functional>
#include <memory>
#include <vector>

namespace retort {

// Work that the host hands to a GPU once, and can then have done again with one call.
class GpuGraph {
 public:
  virtual ~GpuGraph() = default;

  // Whether there is room for a step of so many passes, since a graph shares no memory with other work.
  virtual bool has_room(int64_t passes) const = 0;

  // Takes down the kernels that `work` starts, and runs none. `work` must not wait for the GPU, and may draw
  // only from `generators`. The current stream cannot be the default one.
  virtual void capture(const std::function<void()>& work, const std::vector<at::Generator>& generators) = 0;
  // Runs them on the same memory, drawing from where the generators now stand.
  virtual void replay() = 0;
};

// Gives null in a build without CUDA's headers. Another kind of device may put its own here.
extern std::unique_ptr<GpuGraph> (*make_gpu_graph)();

}  // namespace retort
