#include <ATen/cuda/CUDAGraph.h>

#include "runtime/gpu_graph.h"

namespace retort {
namespace {

// Later versions of LibTorch notice a generator by themselves.
void introduce(auto& graph, const at::Generator& generator) {
  if constexpr (requires { graph.register_generator_state(generator); }) {
    graph.register_generator_state(generator);
  }
}

class CudaGraph : public GpuGraph {
 public:
  bool has_room(int64_t passes) const override {
    size_t free = 0;
    size_t total = 0;
    C10_CUDA_CHECK(cudaMemGetInfo(&free, &total));
    const auto memory = c10::cuda::CUDACachingAllocator::getDeviceStats(c10::cuda::current_device());
    // Memory that several streams read is not reused within a graph, not even by its next pass.
    return std::cmp_less((1 + passes) * memory.reserved_bytes.front().current, free);
  }

  void capture(const std::function<void()>& work, const std::vector<at::Generator>& generators) override {
    for (const at::Generator& generator : generators) {
      introduce(graph_, generator);
    }
    // The loader's threads go on using the GPU.
    graph_.capture_begin({}, cudaStreamCaptureModeThreadLocal);
    try {
      work();
    } catch (const std::exception&) {
      abandon();
      throw;
    }
    graph_.capture_end();
  }

  void replay() override { graph_.replay(); }

 private:
  // Leaves the stream usable. That the capture is broken is no news.
  void abandon() try { graph_.capture_end(); } catch (const c10::Error&) {
    cudaGetLastError();
  }

  at::cuda::CUDAGraph graph_;
};

}  // namespace

std::unique_ptr<GpuGraph> (*make_gpu_graph)() = []() -> std::unique_ptr<GpuGraph> {
  return std::make_unique<CudaGraph>();
};

}  // namespace retort
