#include "tests/gpu/simulated_graph.h"

#include <ATen/core/grad_mode.h>
#include <c10/util/ScopeExit.h>

namespace retort::testing {
namespace {

using Kernels = std::vector<std::function<void()>>;

std::atomic<Kernels*> capturing = nullptr;

class SimulatedGraph : public GpuGraph {
 public:
  bool has_room(int64_t /*passes*/) const override { return true; }

  void capture(const std::function<void()>& work, const std::vector<at::Generator>& /*generators*/) override {
    capturing = &kernels_;
    const auto end = c10::make_scope_exit([] { capturing = nullptr; });
    work();
  }

  // The capture had to run the kernels to learn their results' shapes, and so has done the first replay.
  void replay() override {
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    if (std::exchange(is_replayed_, true)) {
      std::ranges::for_each(kernels_, [](const auto& kernel) { kernel(); });
    }
  }

 private:
  Kernels kernels_;
  bool is_replayed_ = false;
};

}  // namespace

std::unique_ptr<GpuGraph> make_simulated_graph() { return std::make_unique<SimulatedGraph>(); }

bool is_capturing() { return capturing != nullptr; }

void take_down(std::function<void()> kernel) { capturing.load()->push_back(std::move(kernel)); }

}  // namespace retort::testing
