#include "runtime/execution.h"

#include <ATen/Parallel.h>
#include <malloc.h>

#include <climits>

#include "core/text.h"
#include "runtime/device.h"

namespace retort {
namespace {

const std::vector<std::string>& amp_names() {
  static const std::vector<std::string> kNames{"off", "auto", "bf16", "fp16"};
  return kNames;
}

}  // namespace

void Codec<Amp>::read(const ConfigNode& node, Amp& amp, Mistakes& /*mistakes*/) {
  const std::string word = parse_switch(node.text) == false ? "off" : lower_case(node.text);
  const auto found = std::ranges::find(amp_names(), word);
  if (found == amp_names().end()) {
    throw Mistake(fmt::format("expected one of {}, not {}", fmt::join(amp_names(), ", "), node.summary()));
  }
  amp = static_cast<Amp>(found - amp_names().begin());
}

void Codec<Amp>::describe(Amp amp, KeyInfo& info) {
  info.type = fmt::format("{}", fmt::join(amp_names(), " | "));
  info.fallback = amp_names()[static_cast<size_t>(amp)];
}

std::string Execution::describe() const {
  const std::string reduced = dtype == at::kHalf ? "fp16" : "bf16";
  return fmt::format("{}{}{}, {}{}", group.size() > 1 ? fmt::format("{} processes, each ", group.size()) : "",
                     device.is_cpu() ? "cpu" : "gpu",
                     device.is_cpu() ? fmt::format(", {} thread{}", at::get_num_threads(),
                                                   at::get_num_threads() > 1 ? "s" : "")
                                     : "",
                     dtype == at::kFloat ? "fp32" : reduced, optimize ? "" : ", plain path");
}

void Execution::place(const NamedTensors& state) const {
  for (const auto& [name, tensor] : state) {
    tensor.set_data(prepare(tensor.detach()));
  }
}

at::Tensor Execution::prepare(const at::Tensor& tensor) const {
  // `contiguous` would leave one-channel images alone, and convolutions would then keep the slow layout.
  const bool restride = optimize && tensor.dim() == 4 && tensor.is_floating_point() &&
                        tensor.suggest_memory_format() != at::MemoryFormat::ChannelsLast;
  return restride ? at::empty(tensor.sizes(), tensor.options().device(device), at::MemoryFormat::ChannelsLast)
                        .copy_(tensor)
                  : tensor.to(device);
}

c10::ScalarType compute_dtype(Amp amp, c10::Device device) {
  if (amp == Amp::kFp16) {
    return at::kHalf;
  }
  return amp == Amp::kBf16 || (amp == Amp::kAuto && has_bf16(device)) ? at::kBFloat16 : at::kFloat;
}

void retain_freed_memory() {
  ::mallopt(M_MMAP_MAX, 0);
  ::mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

}  // namespace retort
