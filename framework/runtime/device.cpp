#include "runtime/device.h"

#include <ATen/Context.h>
#include <ATen/DeviceAccelerator.h>

#include "core/error.h"
#include "runtime/precision.h"

namespace retort {

c10::Device choose_device(const std::string& name, const Placement& placement) {
  const int64_t gpus = name == "cpu" ? 0 : at::accelerator::deviceCount();
  if (gpus == 0) {
    if (name == "cuda") {
      throw Mistake("there is no CUDA device, or this build's LibTorch has no CUDA",
                    "use `device: cpu` or `device: auto`");
    }
    return c10::kCPU;
  }
  const int64_t index = gpus == 1 && placement.may_see_own_gpu_only ? 0 : placement.local_rank;
  if (index >= gpus) {
    throw Mistake(fmt::format("this machine has more processes than its {} GPU{}", gpus, gpus > 1 ? "s" : ""),
                  "start one for each GPU, or use `device: cpu`");
  }
  const c10::Device device(*at::getAccelerator(), static_cast<c10::DeviceIndex>(index));
  at::globalContext().lazyInitDevice(device.type());
  at::accelerator::setDeviceIndex(device.index());
  return device;
}

bool has_bf16(c10::Device device) {
  if (!device.is_cpu()) {  // True from Ampere on.
    return device.is_cuda() && at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
  }
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512bf16") && onednn_supports(at::kBFloat16);
#else
  return onednn_supports(at::kBFloat16);
#endif
}

void tune_gpu(bool deterministic) {
  at::Context& context = at::globalContext();
  context.setBenchmarkCuDNN(!deterministic);
  context.setDeterministicCuDNN(deterministic);
  context.setDeterministicAlgorithms(deterministic, /*warn_only=*/false);
  context.setDeterministicFillUninitializedMemory(false);
  if (deterministic) {
    ::setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8", /*replace=*/0);
  }
}

}  // namespace retort
