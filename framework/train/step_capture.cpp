#include "train/step_capture.h"

#include "core/log.h"
#include "core/profile.h"
#include "nn/opaque_layers.h"

namespace retort {
namespace {

constexpr int64_t kRehearsals = 2;

}  // namespace

// A replayed step has no phases that could be timed, and the code of an opaque node may do anything.
void StepCapture::start_afresh() {
  outputs_.clear();
  inputs_.clear();
  rehearsals_ = 0;
  const bool can_be_replayed = !is_profiling() && !has_opaque_node(stage_.teachers.rest);
  graph_ = stage_.execution.captures_steps && can_be_replayed ? make_gpu_graph() : nullptr;
}

bool StepCapture::is_full(const StepData& data) const {
  return data.samples == stage_.data.loading.batch_size * stage_.data.batches_per_step;
}

bool StepCapture::is_due(const StepData& data) {
  if (!graph_ || !outputs_.empty() || rehearsals_ < kRehearsals || !is_full(data)) {
    return false;
  }
  const bool has_room = graph_->has_room(std::ssize(data.passes));
  if (std::ranges::contains(stage_.execution.group.gather(has_room ? 1 : 0), 0)) {
    log_info("there is too little GPU memory to capture the step as a CUDA graph");
    graph_.reset();
  }
  return graph_ != nullptr;
}

void StepCapture::capture(const StepData& data, const Work& work,
                          const std::vector<at::Generator>& generators) {
  inputs_ = data.passes;
  for (Pass& pass : inputs_) {
    for (auto& [name, tensor] : pass.batch) {
      tensor = stage_.execution.prepare(tensor.clone());
    }
  }
  try {
    graph_->capture([&] { outputs_ = work(inputs_); }, generators);
  } catch (const c10::Error& error) {
    throw Failure(
        fmt::format("a step of stage '{}' cannot be captured as a CUDA graph; `cuda_graph: false` resumes "
                    "without one\n  {}",
                    stage_.name, message_of(error)));
  }
  log_info("the step is captured as a CUDA graph");
}

const Tensors& StepCapture::replay(const StepData& data) const {
  for (size_t index = 0; index < inputs_.size(); ++index) {
    for (const auto& [name, input] : inputs_[index].batch) {
      const at::Tensor& given = data.passes.at(index).batch.at(name);
      TORCH_CHECK(given.sizes() == input.sizes(), "batches of varying shapes need `cuda_graph: false`");
      input.copy_(given);
    }
  }
  graph_->replay();
  return outputs_;
}

}  // namespace retort
