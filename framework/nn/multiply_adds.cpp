#include "nn/multiply_adds.h"

#include <ATen/ATen.h>
#include <ATen/record_function.h>
#include <c10/util/ScopeExit.h>

namespace retort {
namespace {

// LibTorch's observers are plain functions, with no state of their own.
struct Tally {
  int64_t total = 0;
  // Whether a counted operation is under way, whose inner ones must not count again.
  bool is_inside = false;
};
thread_local Tally tally;

struct Counted : at::ObserverContext {
  // A convolution's count waits for its output.
  int64_t for_each_output = 0;
};

std::unique_ptr<at::ObserverContext> start_counting(const at::RecordFunction& call) {
  if (tally.is_inside) {
    return nullptr;
  }
  const std::string_view name = call.name();
  const auto argument = [&](size_t index) -> const at::Tensor& { return call.inputs()[index].toTensor(); };
  auto counted = std::make_unique<Counted>();
  if (name == "aten::_convolution") {
    const int64_t taps = argument(1).numel() / argument(1).size(0);
    const bool is_transposed = call.inputs()[6].toBool();
    tally.total += is_transposed ? argument(0).numel() * taps : 0;
    counted->for_each_output = is_transposed ? 0 : taps;
  } else if (name == "aten::mm" || name == "aten::bmm") {
    tally.total += argument(0).numel() * argument(1).size(-1);
  } else if (name == "aten::addmm" || name == "aten::baddbmm" || name == "aten::_addmm_activation") {
    tally.total += argument(1).numel() * argument(2).size(-1);
  } else if (name == "aten::scaled_dot_product_attention") {
    const int64_t scores = argument(0).numel() / argument(0).size(-1) * argument(1).size(-2);
    tally.total += scores * (argument(0).size(-1) + argument(2).size(-1));
  } else {
    return nullptr;
  }
  tally.is_inside = true;
  return counted;
}

void finish_counting(const at::RecordFunction& call, at::ObserverContext* context) {
  if (context != nullptr) {
    tally.is_inside = false;
    const int64_t outputs = call.outputs().empty() ? 0 : call.outputs().front().toTensor().numel();
    tally.total += static_cast<Counted*>(context)->for_each_output * outputs;
  }
}

}  // namespace

int64_t count_multiply_adds(const std::function<void()>& work) {
  tally = {};
  const at::CallbackHandle observer =
      at::addThreadLocalCallback(at::RecordFunctionCallback(start_counting, finish_counting)
                                     .needsInputs(true)
                                     .needsOutputs(true)
                                     .scopes({at::RecordScope::FUNCTION}));
  const auto stop = c10::make_scope_exit([&] { at::removeCallback(observer); });
  work();
  return tally.total;
}

}  // namespace retort
