#include "tests/gpu/simulated_gpu.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/EmptyTensor.h>
#include <ATen/autocast_mode.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <c10/core/impl/alloc_cpu.h>
#include <c10/util/ScopeExit.h>
#include <torch/library.h>

#include "tests/gpu/simulated_graph.h"

namespace retort::testing {
namespace {

const c10::Device kGpu(c10::kPrivateUse1, 0);
constexpr c10::DispatchKeySet kKeys(c10::DispatchKey::PrivateUse1);

std::atomic<int64_t> stalls = 0;
std::atomic<bool> has_work = false;
std::atomic<int64_t> most_bytes = std::numeric_limits<int64_t>::max();
thread_local bool is_in_kernel = false;

void wait_for_gpu() {
  TORCH_CHECK(is_in_kernel || !is_capturing(), "the host waits for the GPU during a capture");
  stalls += !is_in_kernel && has_work.exchange(false) ? 1 : 0;
}

struct Memory : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    TORCH_CHECK_WITH(OutOfMemoryError, std::cmp_less_equal(bytes, most_bytes.load()), "the GPU is full");
    void* data = c10::alloc_cpu(bytes);
    return {data, data, c10::free_cpu, kGpu};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override {
    default_copy_data(to, from, bytes);
  }
} memory;

struct Streams : c10::impl::DeviceGuardImplInterface {
  static c10::Stream only() { return c10::Stream(c10::Stream::DEFAULT, kGpu); }

  c10::DeviceType type() const override { return kGpu.type(); }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  c10::Device getDevice() const override { return kGpu; }
  c10::Device exchangeDevice(c10::Device) const override { return kGpu; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::Stream getStream(c10::Device) const override { return only(); }
  c10::Stream getDefaultStream(c10::Device) const override { return only(); }
  c10::Stream getStreamFromGlobalPool(c10::Device, bool) const override { return only(); }
  c10::Stream exchangeStream(c10::Stream) const override { return only(); }
  void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
  void block(void*, const c10::Stream&) const override {}
  void synchronizeDevice(c10::DeviceIndex) const override { wait_for_gpu(); }
} streams;

struct Hooks : at::PrivateUse1HooksInterface {
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetAllocator(c10::kCPU); }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override {
    return at::detail::getDefaultCPUGenerator();
  }
} hooks;

at::Tensor empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                 std::optional<at::Device>, std::optional<bool>, std::optional<at::MemoryFormat> format) {
  return at::detail::empty_generic(sizes, &memory, kKeys, c10::dtype_or_default(dtype), format);
}

at::Tensor empty_strided(at::IntArrayRef sizes, at::IntArrayRef strides, std::optional<at::ScalarType> dtype,
                         std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>) {
  return at::detail::empty_strided_generic(sizes, strides, &memory, kKeys, c10::dtype_or_default(dtype));
}

at::Tensor host_alias(const at::Tensor& tensor) {
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), tensor.scalar_type());
}

at::Tensor copy_from(const at::Tensor& from, const at::Tensor& to, bool non_blocking) {
  if (from.device() != to.device() && !non_blocking) {
    wait_for_gpu();
  }
  host_alias(to).copy_(host_alias(from));
  if (!is_in_kernel && is_capturing()) {
    TORCH_CHECK(from.device() == to.device(), "a capture copies between the host and the GPU");
    take_down([to = to.detach(), from = from.detach()] { host_alias(to).copy_(host_alias(from)); });
  }
  return to;
}

at::Tensor resize_and_copy_from(const at::Tensor& from, const at::Tensor& to) {
  if (to.sizes() != from.sizes()) {
    const at::Tensor fresh = at::empty_like(from, to.options());
    to.unsafeGetTensorImpl()->set_storage_keep_dtype(fresh.storage());
    to.unsafeGetTensorImpl()->set_sizes_and_strides(fresh.sizes(), fresh.strides(), 0);
  }
  return copy_from(from, to, false);
}

std::vector<at::Tensor> tensors_in(const c10::IValue& value) {
  return value.isTensor()       ? std::vector{value.toTensor()}
         : value.isTensorList() ? value.toTensorVector()
                                : std::vector<at::Tensor>{};
}

void run_kernel(const c10::OperatorHandle& handle, torch::jit::Stack* stack) {
  const std::string& name = handle.schema().name();
  for (const c10::IValue& argument : torch::jit::last(*stack, handle.schema().arguments().size())) {
    for (const at::Tensor& tensor : tensors_in(argument)) {
      TORCH_CHECK(!tensor.defined() || !tensor.is_cpu() || tensor.dim() == 0, name,
                  " mixes the host's tensors with the GPU's");
    }
  }
  if (name == "aten::_local_scalar_dense" || name == "aten::nonzero" || name == "aten::equal") {
    wait_for_gpu();
  } else {
    has_work = true;
  }
  if (name == "aten::native_batch_norm") {  // Its schema does not say that it changes the running statistics.
    for (const int statistic : {3, 4}) {
      c10::IValue& argument = torch::jit::peek(*stack, statistic, handle.schema().arguments().size());
      argument = host_alias(argument.toTensor());
    }
  }
  const auto leave = c10::make_scope_exit([was = std::exchange(is_in_kernel, true)] { is_in_kernel = was; });
  at::native::cpu_fallback(handle, stack, /*error_on_views=*/true);
}

std::vector<at::Tensor> tensors_in(const torch::jit::Stack& stack) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : stack) {
    std::ranges::copy(tensors_in(value), std::back_inserter(tensors));
  }
  return tensors;
}

// As on CUDA, a replay has the capture's arguments, and writes to the capture's results.
void compute_on_host(const c10::OperatorHandle& handle, torch::jit::Stack* stack) {
  if (is_in_kernel || !is_capturing()) {
    run_kernel(handle, stack);
    return;
  }
  const torch::jit::Stack arguments = torch::jit::last(*stack, handle.schema().arguments().size()).vec();
  run_kernel(handle, stack);
  const auto results = tensors_in(torch::jit::last(*stack, handle.schema().returns().size()).vec());
  // A result may later be transposed in place, as in rot90.
  std::vector<at::Tensor> places = results;
  for (at::Tensor& place : places) {
    place = place.defined() ? place.detach() : place;
  }
  take_down([handle, arguments, results, places] {
    torch::jit::Stack again = arguments;
    run_kernel(handle, &again);
    const std::vector<at::Tensor> fresh = tensors_in(again);
    for (size_t index = 0; index < results.size(); ++index) {
      if (results[index].defined() && !results[index].is_same(fresh[index])) {
        host_alias(places[index]).copy_(host_alias(fresh[index]));
      }
    }
  });
}

void register_operators() {
  const auto on_host = torch::CppFunction::makeFromBoxedFunction<&compute_on_host>;
  static auto own = MAKE_TORCH_LIBRARY_IMPL(aten, PrivateUse1);
  own.impl("empty.memory_format", empty);
  own.impl("empty_strided", empty_strided);
  own.impl("_copy_from", copy_from);
  own.impl("_copy_from_and_resize", resize_and_copy_from);
  own.impl("as_strided", at::native::as_strided_tensorimpl);
  own.impl("view", at::native::view);
  own.impl("_reshape_alias", at::native::_reshape_alias);
  own.impl("_has_compatible_shallow_copy_type", [](const at::Tensor&, const at::Tensor&) { return true; });
  own.impl("record_stream", [](at::Tensor&, c10::Stream) {});
  // LibTorch builds these from operators that a backend would supply.
  for (const char* name : {"convolution", "convolution_backward", "native_layer_norm"}) {
    own.impl(name, on_host());
  }
  static auto others = MAKE_TORCH_LIBRARY_IMPL(_, PrivateUse1);
  others.fallback(on_host());
  static auto autocast = MAKE_TORCH_LIBRARY_IMPL(_, AutocastPrivateUse1);
  autocast.fallback(torch::CppFunction::makeFallthrough());
  static auto m = MAKE_TORCH_LIBRARY_IMPL(aten, AutocastPrivateUse1);  // The macro expects this name.
  KERNEL_PRIVATEUSEONE(linear, lower_precision_fp)
}

}  // namespace

void simulate_gpu_if_there_is_none() {
  if (at::hasCUDA() || c10::is_privateuse1_backend_registered()) {
    return;
  }
  c10::register_privateuse1_backend("simulated");
  c10::SetAllocator(kGpu.type(), &memory);
  c10::impl::DeviceGuardImplRegistrar(kGpu.type(), &streams);
  at::RegisterPrivateUse1HooksInterface(&hooks);
  register_operators();
  make_gpu_graph = make_simulated_graph;
}

int64_t gpu_stalls() { return stalls; }

void limit_gpu_allocations(int64_t bytes) { most_bytes = bytes; }

}  // namespace retort::testing
