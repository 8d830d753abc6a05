#include "optim/saved_state.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "core/error.h"

namespace retort {

const at::Tensor& saved_tensor(const NamedTensors& state, const std::string& name, at::IntArrayRef shape) {
  const auto found = state.find(name);
  if (found == state.end()) {
    throw Mistake(fmt::format("the saved state has no '{}'", name));
  }
  if (found->second.sizes() != shape) {
    throw Mistake(fmt::format("the saved '{}' has shape [{}], not [{}]", name,
                              fmt::join(found->second.sizes(), ", "), fmt::join(shape, ", ")));
  }
  return found->second;
}

at::Tensor count_tensor(int64_t count) { return at::scalar_tensor(count, at::kLong); }

int64_t saved_count(const NamedTensors& state, const std::string& name) {
  const auto count = saved_tensor(state, name, {}).item<int64_t>();
  if (count < 0) {
    throw Mistake(fmt::format("the saved '{}' is {}, and a count cannot be negative", name, count));
  }
  return count;
}

at::Tensor number_tensor(double number) { return at::scalar_tensor(number, at::kDouble); }

double saved_number(const NamedTensors& state, const std::string& name) {
  return saved_tensor(state, name, {}).item<double>();
}

}  // namespace retort
