#include "runtime/cuda/own_kernels.h"

#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAStream.h>
#include <c10/util/ScopeExit.h>
#include <nvrtc.h>
#include <spdlog/fmt/fmt.h>

#include <map>
#include <mutex>

#include "core/error.h"
#include "kernel_sources.h"
#include "runtime/cuda/grid.h"

namespace retort::cuda {

#if CUDART_VERSION >= 12080
namespace {

std::string compile(c10::ScalarType element) {
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, kKernelSource, "batch_norm.cu", kHeaderNames.size(), kHeaderSources.data(),
                     kHeaderNames.data());
  const auto destroy = c10::make_scope_exit([&] { nvrtcDestroyProgram(&program); });
  const cudaDeviceProp* gpu = at::cuda::getCurrentDeviceProperties();
  const std::string architecture = fmt::format("-arch=sm_{}{}", gpu->major, gpu->minor);
  const std::string type = fmt::format("-DELEMENT={}", c10::toString(element));
  const std::array options{architecture.c_str(), type.c_str(), "-std=c++17", "-default-device"};
  size_t size = 0;
  if (nvrtcCompileProgram(program, options.size(), options.data()) != NVRTC_SUCCESS) {
    nvrtcGetProgramLogSize(program, &size);
    std::string log(size, '\0');
    nvrtcGetProgramLog(program, log.data());
    throw Failure("cannot compile the kernels for this GPU; `optimize: false` does without them\n" + log);
  }
  nvrtcGetCUBINSize(program, &size);
  std::string code(size, '\0');
  nvrtcGetCUBIN(program, code.data());
  return code;
}

cudaLibrary_t library_for(c10::ScalarType element) {
  static std::mutex mutex;
  static std::map<c10::ScalarType, cudaLibrary_t> libraries;
  const std::scoped_lock lock(mutex);
  cudaLibrary_t& library = libraries[element];
  if (library == nullptr) {
    C10_CUDA_CHECK(
        cudaLibraryLoadData(&library, compile(element).data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  }
  return library;
}

}  // namespace

bool can_load_kernels() { return true; }

void launch(const char* kernel, c10::ScalarType element, std::array<int64_t, 2> blocks,
            std::vector<void*> arguments) {
  cudaKernel_t found = nullptr;
  C10_CUDA_CHECK(cudaLibraryGetKernel(&found, library_for(element), kernel));
  C10_CUDA_CHECK(cudaLaunchKernel(static_cast<const void*>(found), dim3(blocks[0], blocks[1]), dim3(kThreads),
                                  arguments.data(), 0, c10::cuda::getCurrentCUDAStream()));
}
#else
bool can_load_kernels() { return false; }

void launch(const char* kernel, c10::ScalarType, std::array<int64_t, 2>, std::vector<void*>) {
  throw Failure(fmt::format("the kernel {} needs CUDA 12.8", kernel));
}
#endif

}  // namespace retort::cuda
