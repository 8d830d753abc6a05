#include <sched.h>
#include <torch/csrc/distributed/c10d/ProcessGroupGloo.hpp>

#include <future>

#include "core/environment.h"
#include "core/text.h"
#include "distributed/backends.h"
#include "distributed/sockets.h"

namespace retort {
namespace {

using Gloo = c10d::ProcessGroupGloo;

std::shared_ptr<gloo::transport::Device> network_device(const Placement& placement) {
  if (const std::string interfaces = first_set({"GLOO_SOCKET_IFNAME"}); !interfaces.empty()) {
    return Gloo::createDeviceForInterface(split(interfaces, ',').front());
  }
  if (placement.is_on_one_machine) {
    return Gloo::createDeviceForHostname(kLoopback);
  }
  // PyTorch goes by the host's name, which often stands for loopback. That is left for the master itself,
  // when it was given `localhost`.
  const std::string address = own_address_towards(placement.address);
  return address.starts_with("127.") || address == "::1" ? Gloo::createDefaultDevice()
                                                         : Gloo::createDeviceForHostname(address);
}

}  // namespace

Backend connect_gloo(const Placement& placement, const Store& store) {
  // Gloo's network thread spins while another holds a connection's lock. On busy cores it would preempt that
  // one, and each message would cost a time slice. Threads that inherit this policy do not preempt when they
  // wake.
  const auto connect = [&]() -> Backend {
    const sched_param priority{};
    ::sched_setscheduler(0, SCHED_BATCH, &priority);
    const auto options = Gloo::Options::create(kCollectiveTimeout);
    options->devices.push_back(network_device(placement));
    return c10::make_intrusive<Gloo>(store, placement.rank, placement.size, options);
  };
  return std::async(std::launch::async, connect).get();
}

}  // namespace retort
