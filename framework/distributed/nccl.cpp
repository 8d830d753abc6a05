#include "core/error.h"
#include "distributed/backends.h"

#ifdef USE_C10D_NCCL
// PyTorch 2.16 has only its second implementation.
#if __has_include(<torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>)
#include <torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp>
using c10d::ProcessGroupNCCL;
#else
#include <torch/csrc/distributed/c10d/nccl2/ProcessGroupNCCL.hpp>
using c10d::nccl2::ProcessGroupNCCL;
#endif

namespace retort {

Backend connect_nccl(const Placement& placement, const Store& store, c10::Device device) {
  if (placement.is_on_one_machine) {
    ::setenv("NCCL_SOCKET_IFNAME", "lo", /*replace=*/0);
  }
  const auto options = ProcessGroupNCCL::Options::create(/*is_high_priority_stream=*/true);
  options->timeout = kCollectiveTimeout;
  Backend backend = c10::make_intrusive<ProcessGroupNCCL>(store, placement.rank, placement.size, options);
  backend->setBoundDeviceId(device);
  return backend;
}

}  // namespace retort
#else
namespace retort {

Backend connect_nccl(const Placement& /*placement*/, const Store& /*store*/, c10::Device /*device*/) {
  throw Mistake("this build has no NCCL, which a launch on GPUs needs",
                "it is built in where set-up finds CUDA's and NCCL's headers: see docs/gpus.md");
}

}  // namespace retort
#endif
