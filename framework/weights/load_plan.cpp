#include "weights/load_plan.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "weights/tensor_bytes.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

// Older files lack it, and files cast to half precision hold it as a float.
bool is_batch_counter(const std::string& name) { return ("." + name).ends_with(".num_batches_tracked"); }

bool have_same_values(const at::Tensor& left, const at::Tensor& right) {
  return identity_of(left) == identity_of(right) || at::equal(left, right.to(left.options()));
}

bool overflows(const at::Tensor& tensor, at::ScalarType type) {
  const bool is_narrower = at::isFloatingType(type) && at::promoteTypes(tensor.scalar_type(), type) != type;
  return is_narrower && !at::equal(tensor.to(type).isfinite(), tensor.isfinite());
}

bool converts(const at::Tensor& from, at::ScalarType type) {
  if (from.scalar_type() == type || (from.is_floating_point() && at::isFloatingType(type))) {
    return true;
  }
  const bool are_integers = at::isIntegralType(from.scalar_type(), true) && at::isIntegralType(type, true);
  return are_integers && have_same_values(from, from.to(type));
}

}  // namespace

LoadPlan::LoadPlan(const NamedTensors& from, const NamedTensors& into, const Selection& is_selected) {
  std::map<TensorIdentity, std::vector<std::string>> ties;
  for (const auto& [name, tensor] : into) {
    ties[identity_of(tensor)].push_back(name);
  }
  for (const auto& [name, tensor] : into) {
    const std::vector<std::string>& names = ties[identity_of(tensor)];
    if (name == names.front()) {
      add_tied_names(names, from, tensor, is_selected);
    }
  }
  for (const auto& [name, tensor] : from) {
    if (is_selected(name) && !into.contains(name)) {
      report_.unexpected.push_back(name);
    }
  }
}

void LoadPlan::add_tied_names(const std::vector<std::string>& names, const NamedTensors& from,
                              const at::Tensor& into, const Selection& is_selected) {
  const auto record = [&](std::vector<std::string>& list) {
    list.insert(list.end(), names.begin(), names.end());
  };
  if (std::ranges::none_of(names, is_selected)) {
    record(report_.skipped);
    return;
  }
  std::vector<std::string> given = names;
  std::erase_if(given, [&](const std::string& name) { return !from.contains(name); });
  if (std::ranges::any_of(given, is_selected)) {
    std::erase_if(given, std::not_fn(is_selected));
  }
  if (given.empty()) {
    if (!is_batch_counter(names.front())) {
      record(report_.missing);
    }
    return;
  }
  const at::Tensor& value = from.at(given.front());
  for (size_t index = 1; index < given.size(); ++index) {
    if (!have_same_values(value, from.at(given[index]))) {
      broken_ties_.push_back(fmt::format("{} and {}", given.front(), given[index]));
    }
  }
  pairs_.push_back({given.front(), value.detach(), into.detach()});
  record(report_.loaded);
}

std::vector<std::string> LoadPlan::faults(bool strict) const {
  std::vector<std::string> shapes;
  std::vector<std::string> types;
  std::vector<std::string> values;
  for (const auto& [name, from, into] : pairs_) {
    if (from.sizes() != into.sizes()) {
      shapes.push_back(fmt::format("{} is [{}] but the model needs [{}]", name, fmt::join(from.sizes(), ", "),
                                   fmt::join(into.sizes(), ", ")));
    } else if (!converts(from, into.scalar_type()) && !is_batch_counter(name)) {
      types.push_back(fmt::format("{} is {} but the model needs {}", name, c10::toString(from.scalar_type()),
                                  c10::toString(into.scalar_type())));
    } else if (overflows(from, into.scalar_type())) {
      values.push_back(name);
    }
  }
  std::vector<std::string> lines;
  const auto add = [&](std::string_view fault, const std::vector<std::string>& items) {
    if (!items.empty()) {
      lines.push_back(fmt::format("{}: {}", fault, list_some(items)));
    }
  };
  if (strict) {
    add("missing", report_.missing);
    add("unexpected", report_.unexpected);
  }
  add("wrong shape", shapes);
  add("wrong type", types);
  add("infinite in the model's precision", values);
  add("tied in the model but different here", broken_ties_);
  return lines;
}

void LoadPlan::copy() const {
  for (const Pair& pair : pairs_) {
    pair.into.copy_(pair.from);
  }
}

}  // namespace retort
