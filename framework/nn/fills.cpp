#include "nn/fills.h"

namespace retort {

void draw(const at::Tensor& tensor, const Fill& fill, const at::Generator& generator) {
  const at::Tensor values = tensor.is_cpu() && tensor.is_contiguous() ? tensor : at::empty(tensor.sizes());
  fill(values, generator);
  tensor.copy_(values);
}

namespace fills {
namespace {

double fan_in(const at::Tensor& weight) { return static_cast<double>(weight.numel()) / weight.size(0); }
double fan_out(const at::Tensor& weight) { return static_cast<double>(weight.numel()) / weight.size(1); }

}  // namespace

Fill zeros() {
  return [](const at::Tensor& tensor, const at::Generator& /*generator*/) { tensor.zero_(); };
}

Fill normal(double deviation) {
  return [=](const at::Tensor& tensor, const at::Generator& generator) {
    tensor.normal_(0, deviation, generator);
  };
}

Fill uniform(double bound) {
  return [=](const at::Tensor& tensor, const at::Generator& generator) {
    tensor.uniform_(-bound, bound, generator);
  };
}

Fill kaiming_fan_in() {
  return [](const at::Tensor& weight, const at::Generator& generator) {
    normal(std::sqrt(2 / fan_in(weight)))(weight, generator);
  };
}

Fill kaiming_fan_out() {
  return [](const at::Tensor& weight, const at::Generator& generator) {
    normal(std::sqrt(2 / fan_out(weight)))(weight, generator);
  };
}

Fill xavier_uniform() {
  return [](const at::Tensor& weight, const at::Generator& generator) {
    uniform(std::sqrt(6 / (fan_in(weight) + fan_out(weight))))(weight, generator);
  };
}

}  // namespace fills
}  // namespace retort
