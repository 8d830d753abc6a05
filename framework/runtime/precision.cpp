#include "runtime/precision.h"

#include <ATen/core/dispatch/Dispatcher.h>

namespace retort {

bool onednn_supports(c10::ScalarType dtype) {
  if (!at::hasMKLDNN() || dtype == at::kFloat) {
    return at::hasMKLDNN();
  }
  // These operators have no C++ functions, only entries in the dispatcher.
  const char* probe =
      dtype == at::kHalf ? "mkldnn::_is_mkldnn_fp16_supported" : "mkldnn::_is_mkldnn_bf16_supported";
  torch::jit::Stack answer;
  c10::Dispatcher::singleton().findSchemaOrThrow(probe, "").callBoxed(answer);
  return answer.front().toBool();
}

Precision::Precision(c10::ScalarType dtype)
    : storage(dtype), arithmetic(onednn_supports(dtype) ? dtype : at::kFloat) {}

}  // namespace retort
