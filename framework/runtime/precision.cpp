#include "runtime/precision.h"

#include "runtime/operators.h"

namespace retort {

bool onednn_supports(c10::ScalarType dtype) {
  if (!at::hasMKLDNN() || dtype == at::kFloat) {
    return at::hasMKLDNN();
  }
  const char* probe =
      dtype == at::kHalf ? "mkldnn::_is_mkldnn_fp16_supported" : "mkldnn::_is_mkldnn_bf16_supported";
  return call_operator(find_operator(probe), {}).toBool();
}

Precision::Precision(c10::ScalarType dtype)
    : storage(dtype), arithmetic(onednn_supports(dtype) ? dtype : at::kFloat) {}

}  // namespace retort
