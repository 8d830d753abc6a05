#include "optim/layout.h"

#include <ATen/ATen.h>

namespace retort {

bool is_laid_out_like(const at::Tensor& tensor, const at::Tensor& model) {
  return tensor.device() == model.device() && tensor.dtype() == model.dtype() &&
         tensor.strides() == model.strides();
}

at::Tensor copy_laid_out_like(const at::Tensor& tensor, const at::Tensor& model) {
  return at::empty_like(model).copy_(tensor.detach());
}

}  // namespace retort
