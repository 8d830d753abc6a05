#pragma once

#include <algorithm>
#include <unordered_set>

#include "weights/named_tensors.h"

namespace retort {

// A set of tensors by identity, so a tied tensor is one member.
class TensorSet {
 public:
  TensorSet() = default;
  explicit TensorSet(const NamedTensors& tensors) { insert(tensors); }

  // Returns whether the tensor is new.
  bool insert(const at::Tensor& tensor) { return members_.insert(tensor.unsafeGetTensorImpl()).second; }
  void insert(const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors) {
      insert(tensor);
    }
  }
  void erase(const at::Tensor& tensor) { members_.erase(tensor.unsafeGetTensorImpl()); }

  bool contains(const at::Tensor& tensor) const { return members_.contains(tensor.unsafeGetTensorImpl()); }

  // Those of `tensors` that are members, and those that are not.
  NamedTensors members_among(NamedTensors tensors) const {
    std::erase_if(tensors, [&](const auto& entry) { return !contains(entry.second); });
    return tensors;
  }
  NamedTensors others_among(NamedTensors tensors) const {
    std::erase_if(tensors, [&](const auto& entry) { return contains(entry.second); });
    return tensors;
  }

  bool operator==(const TensorSet&) const = default;

 private:
  std::unordered_set<const c10::TensorImpl*> members_;
};

}  // namespace retort
