#pragma once

#include <string>

#include "config/codec.h"
#include "distributed/process_group.h"
#include "weights/named_tensors.h"

namespace retort {

enum class Amp : uint8_t { kOff, kAuto, kBf16, kFp16 };

template <>
struct Codec<Amp> {
  static void read(const ConfigNode& node, Amp& amp, Mistakes& mistakes);
  static void describe(Amp amp, KeyInfo& info);
};

// Where and how graphs run.
struct Execution {
  c10::Device device = c10::kCPU;
  // What convolutions and matrix products compute in. Weights stay fp32.
  c10::ScalarType dtype = c10::kFloat;
  // False keeps to the plain path, which defines the result.
  bool optimize = true;
  ProcessGroup group = {};
  bool syncs_batch_norm = false;
  // Whether training steps may be captured as CUDA graphs.
  bool captures_steps = false;
  // Whether a GPU takes fused layers and several streams.
  bool uses_gpu_kernels = false;

  // Such as "cpu, 2 threads, bf16".
  std::string describe() const;

  // Moves a model's tensors to the device and the fastest layout, keeping their identity.
  void place(const NamedTensors& state) const;
  // A batch entry on the device, in the layout that the placed weights want.
  at::Tensor prepare(const at::Tensor& tensor) const;
};

// `auto` is bf16 on a device with instructions for it, and otherwise fp32.
c10::ScalarType compute_dtype(Amp amp, c10::Device device);

// Keeps freed memory in the process. Otherwise every step pays the kernel to map its activations again.
void retain_freed_memory();

}  // namespace retort
