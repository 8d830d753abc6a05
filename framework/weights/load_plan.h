#pragma once

#include <functional>
#include <string>
#include <vector>

#include "weights/loading.h"

namespace retort {

// Pairs a source's tensors with a destination's. Nothing is changed until `copy`.
class LoadPlan {
 public:
  using Selection = std::function<bool(const std::string& name)>;

  LoadPlan(const NamedTensors& from, const NamedTensors& into, const Selection& is_selected);

  const LoadReport& report() const { return report_; }

  // Lines on each kind of fault in shapes, types and values, and if `strict` on absent names.
  std::vector<std::string> faults(bool strict) const;

  void copy() const;

 private:
  struct Pair {
    std::string name;
    at::Tensor from;
    at::Tensor into;
  };

  void add_tied_names(const std::vector<std::string>& names, const NamedTensors& from, const at::Tensor& into,
                      const Selection& is_selected);

  std::vector<Pair> pairs_;
  std::vector<std::string> broken_ties_;
  LoadReport report_;
};

}  // namespace retort
