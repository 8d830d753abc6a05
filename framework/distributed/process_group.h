#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "distributed/placement.h"
#include "weights/named_tensors.h"

namespace retort {

// The processes of a launch. All of them must make the same calls in the same order. Copies share one
// connection.
class ProcessGroup {
 public:
  // For a tensor on a GPU, it holds back that GPU's later work and not the host.
  using Wait = std::function<void()>;

  // One process by itself, for which every call returns at once.
  ProcessGroup() = default;
  // Returns once all have joined.
  explicit ProcessGroup(Placement placement);

  const Placement& placement() const { return placement_; }
  int64_t rank() const { return placement_.rank; }
  int64_t size() const { return placement_.size; }
  bool is_leader() const { return rank() == 0; }
  bool is_connected() const { return backends_ != nullptr; }

  // Each replaces a contiguous tensor by its sum over the processes.
  Wait start_sum(const at::Tensor& tensor) const;
  void sum(const at::Tensor& tensor) const { start_sum(tensor)(); }

  // Each gives every process the leader's values.
  void broadcast(const NamedTensors& tensors) const;
  std::string broadcast(std::string text) const;

  // Every process's number, by rank.
  std::vector<int64_t> gather(int64_t number) const;
  void wait_for_all() const { gather(0); }

  // Ends the traffic between GPUs, which needs the store to the last.
  void release_gpus() const;

 private:
  struct Backends;

  void broadcast_in_place(const at::Tensor& contiguous) const;

  Placement placement_;
  std::shared_ptr<Backends> backends_;
};

}  // namespace retort
