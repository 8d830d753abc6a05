#include "losses/relations/memory_bank.h"

#include "losses/formulas.h"

namespace retort {
namespace {

// Uniform values within it give a row of about unit length.
double first_bound(int64_t width) { return std::sqrt(3.0 / width); }

at::Tensor last_row_of_each(const at::Tensor& ids) {
  const at::Tensor on_host = ids.cpu();
  std::map<int64_t, int64_t> rows;
  for (int64_t row = 0; row < on_host.size(0); ++row) {
    rows[on_host.const_data_ptr<int64_t>()[row]] = row;
  }
  return at::tensor(rows | std::views::values | std::ranges::to<Shape>()).to(ids.device());
}

}  // namespace

MemoryBank::MemoryBank(int64_t samples, int64_t width)
    : Sequential("MemoryBank"),
      inputs(add_buffer("inputs", at::empty({samples, width}))),
      targets(add_buffer("targets", at::empty({samples, width}))),
      classes(add_buffer("classes", at::full({samples}, kNoClass, at::kLong))) {}

void MemoryBank::initialize(const at::Generator& generator) {
  const double bound = first_bound(inputs.size(1));
  inputs.uniform_(-bound, bound, generator);
  targets.uniform_(-bound, bound, generator);
}

// Each of a row's uniform values contributes a factor of sinh(x) / x.
double MemoryBank::log_mean_similarity(double temperature) const {
  const int64_t width = inputs.size(1);
  const double x = first_bound(width) / std::sqrt(width) / temperature;
  return width * (x + std::log(-std::expm1(-2 * x) / (2 * x)));
}

at::Tensor MemoryBank::notes(const at::Tensor& ids, const at::Tensor& classes, const at::Tensor& input,
                             const at::Tensor& target) {
  return at::cat({at::stack({ids, classes}, 1).to(at::kDouble), input, target}, 1);
}

void MemoryBank::update(const at::Tensor& notes, double momentum) const {
  const int64_t width = inputs.size(1);
  const at::Tensor latest = notes.index_select(0, last_row_of_each(notes.select(1, 0).to(at::kLong)));
  const at::Tensor ids = latest.select(1, 0).to(at::kLong);
  const auto blend = [&](const at::Tensor& bank, int64_t first_column) {
    const at::Tensor embeddings = latest.narrow(1, first_column, width).to(at::kFloat);
    bank.index_copy_(0, ids, unit(embeddings.lerp(bank.index_select(0, ids), momentum), 1));
  };
  classes.index_copy_(0, ids, latest.select(1, 1).to(at::kLong));
  blend(inputs, 2);
  blend(targets, 2 + width);
}

}  // namespace retort
