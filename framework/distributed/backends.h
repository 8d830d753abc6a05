#pragma once

#include <torch/csrc/distributed/c10d/Backend.hpp>

#include "distributed/store.h"

namespace retort {

using Backend = c10::intrusive_ptr<c10d::Backend>;

// Long, because the watchdog notices dead processes, and a live one may be slow.
inline constexpr std::chrono::hours kCollectiveTimeout(2);

// For tensors on the host.
Backend connect_gloo(const Placement& placement, const Store& store);
// For tensors on a GPU. In a build without NCCL it is a Mistake.
Backend connect_nccl(const Placement& placement, const Store& store, c10::Device device);

}  // namespace retort
