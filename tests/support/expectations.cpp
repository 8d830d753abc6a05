#include "tests/support/expectations.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/ranges.h>

namespace retort::testing {

std::string mistake_from(const std::function<void()>& work) {
  try {
    work();
  } catch (const Mistake& mistake) {
    return mistake.what();
  }
  return "no mistake";
}

::testing::AssertionResult is_close(const at::Tensor& actual, const at::Tensor& expected, double tolerance) {
  if (!actual.defined() || !expected.defined()) {
    return ::testing::AssertionFailure() << "a tensor is undefined";
  }
  if (actual.sizes() != expected.sizes()) {
    return ::testing::AssertionFailure()
           << fmt::format("shape {} is not {}", actual.sizes().vec(), expected.sizes().vec());
  }
  const at::Tensor left = actual.detach().to(at::kCPU, at::kDouble);
  const at::Tensor right = expected.detach().to(at::kCPU, at::kDouble);
  if (at::allclose(left, right, tolerance, tolerance)) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure()
         << "values differ by up to " << (left - right).abs().max().item<double>();
}

}  // namespace retort::testing
