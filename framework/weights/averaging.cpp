#include "weights/averaging.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include "core/error.h"

namespace retort {
namespace {

// Working in pieces keeps temporaries small, however large a tensor is.
constexpr int64_t kPiece = 1 << 16;

// A running mean, unlike a sum, keeps the very bits of a value that is the same every time.
void include(const at::Tensor& mean, const at::Tensor& sample, int64_t count) {
  const at::Tensor means = mean.view(-1);
  const at::Tensor samples = sample.reshape(-1);
  for (int64_t start = 0; start < means.numel(); start += kPiece) {
    at::Tensor piece = means.slice(0, start, start + kPiece);
    const at::Tensor next = samples.slice(0, start, start + kPiece).to(mean.scalar_type());
    piece.copy_(count == 1 ? next : at::where(next == piece, piece, piece + (next - piece) / count));
  }
}

std::string describe(at::ScalarType type, at::IntArrayRef shape) {
  return fmt::format("{} [{}]", c10::toString(type), fmt::join(shape, ", "));
}

Mistake in_only_some(const std::string& name) {
  return Mistake(fmt::format("cannot average: only some of the weights have '{}'", name));
}

}  // namespace

void Averager::check_matches(const NamedTensors& tensors) const {
  for (const auto& [name, mean] : means_) {
    if (!tensors.contains(name)) {
      throw in_only_some(name);
    }
  }
  for (const auto& [name, tensor] : tensors) {
    if (!means_.contains(name)) {
      throw in_only_some(name);
    }
    const std::string before = describe(means_.at(name).type, means_.at(name).value.sizes());
    if (const std::string now = describe(tensor.scalar_type(), tensor.sizes()); now != before) {
      throw Mistake(
          fmt::format("cannot average: '{}' is {} in some weights and {} in others", name, before, now));
    }
  }
}

void Averager::add(const NamedTensors& tensors) {
  if (count_ > 0) {
    check_matches(tensors);
  }
  ++count_;
  for (const auto& [name, tensor] : tensors) {
    const at::Tensor sample = tensor.detach().to(at::kCPU);
    if (count_ == 1) {
      const at::ScalarType type = sample.scalar_type();
      means_[name] = {
          type, at::empty(sample.sizes(), at::promoteTypes(type, at::kDouble)),
          at::isIntegralType(type, /*includeBool=*/true) ? sample.to(at::kLong).clone() : at::Tensor()};
    }
    const Mean& mean = means_.at(name);
    include(mean.value, mean.origin.defined() ? sample.to(at::kLong) - mean.origin : sample, count_);
  }
}

NamedTensors Averager::result() const {
  if (count_ == 0) {
    throw Mistake("there are no weights to average");
  }
  NamedTensors tensors;
  for (const auto& [name, mean] : means_) {
    const at::Tensor value =
        mean.origin.defined() ? mean.origin + mean.value.round().to(at::kLong) : mean.value;
    tensors[name] = value.to(mean.type, /*non_blocking=*/false, /*copy=*/true);
  }
  return tensors;
}

}  // namespace retort
