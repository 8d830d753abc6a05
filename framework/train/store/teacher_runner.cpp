#include "train/store/teacher_runner.h"

#include <ATen/Parallel.h>

#include <bit>

#include "config/building.h"
#include "core/transfer.h"
#include "nn/opaque_layers.h"
#include "nn/recorder.h"
#include "train/store/definition.h"
#include "train/store/int8_teacher.h"
#include "train/store/top_k.h"

namespace retort {
namespace {

constexpr int64_t kSamplesForAThread = 16;
constexpr int64_t kSmallestBatch = 4;
constexpr int64_t kLargestBatch = 256;
constexpr int64_t kMostElementsInAValue = int64_t{1} << 26;
constexpr int64_t kWitnessesOfAValue = 32;
// Other kernels on another machine stay well within these.
constexpr double kToleranceInFp32 = 1e-3;
constexpr double kToleranceOtherwise = 0.1;

// It does not follow `batch_size`, so that runs which share a store agree to the bit.
int64_t batch_size_for_cpu(const Graph& graph) {
  int64_t largest = 1;
  for (const Node& node : graph.nodes) {
    largest = std::max(largest, c10::multiply_integers(node.info.shape) / node.info.shape.front());
  }
  const int64_t wanted = kSamplesForAThread * std::max(at::get_num_threads(), 2);
  return static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(
      std::clamp(std::min(wanted, kMostElementsInAValue / largest), kSmallestBatch, kLargestBatch))));
}

std::vector<const Node*> batch_entries_of(const Graph& graph) {
  std::vector<const Node*> entries;
  for (const Node& node : graph.nodes) {
    if (!node.layer) {
      entries.push_back(&node);
    }
  }
  return entries;
}

// The same in every release: noise, or ones for tokens and masks.
at::Tensor made_up_sample(const ValueInfo& info) {
  Shape shape = info.shape;
  shape.front() = 1;
  const at::Tensor sample = at::ones(shape);
  if (at::isFloatingType(info.dtype)) {
    RandomStream stream(RandomKey().child("trial"));
    std::generate_n(sample.data_ptr<float>(), sample.numel(),
                    [&] { return static_cast<float>(2 * stream.uniform() - 1); });
  }
  return sample.to(info.dtype);
}

}  // namespace

TeacherRunner::TeacherRunner(const TeacherPart& part, const Stage& stage)
    : part_(part),
      execution_(stage.execution),
      batch_size_on_gpu_(stage.data.batch_size),
      graph_(part.is_int8 ? make_int8_teacher(part, stage) : part.graph),
      input_nodes_(batch_entries_of(part.graph)),
      trial_(Program(part.graph, {execution_.device, execution_.dtype, /*optimize=*/false})
                 .run(named_inputs(trial_inputs(1)))),
      inputs_(trial_inputs(1)),
      outputs_(in_stored_form(trial_)) {}

TableLabel TeacherRunner::label() const {
  ConfigNode values = ConfigNode::map();
  std::vector<double> witness;
  for (const auto& [id, form, output] : std::views::zip(part_.graph.outputs, outputs_.describe(), trial_)) {
    values.set(part_.graph.nodes[id].name, tree_of(form));
    const at::Tensor numbers = output.cpu().flatten().to(at::kFloat).nan_to_num();
    for (int64_t index = 0; index < std::min(kWitnessesOfAValue, numbers.numel()); ++index) {
      witness.push_back(
          numbers[index * std::max<int64_t>(numbers.numel() / kWitnessesOfAValue - 1, 1)].item<double>());
    }
  }
  const bool is_fp32 = execution_.device.is_cpu() && execution_.dtype == at::kFloat;
  const uint64_t exact = hash_weights(part_.graph, hash_bytes(part_.definition));
  return {part_.is_int8 ? hash_weights(graph_, exact) : exact, outputs_.width(), std::move(values),
          std::move(witness), is_fp32 ? kToleranceInFp32 : kToleranceOtherwise};
}

at::Tensor TeacherRunner::rows_from(const Batch& batch) const {
  Tensors inputs;
  for (const Node* node : input_nodes_) {
    inputs.push_back(batch_entry(batch, node->name));
  }
  return inputs_.pack(inputs).cpu();
}

at::Tensor TeacherRunner::run(const at::Tensor& input_rows) {
  if (!program_) {
    program_.emplace(graph_, execution_);
  }
  const Batch batch = named_inputs(inputs_.unpack(send_to(execution_.device, input_rows)));
  return outputs_.pack(in_stored_form(program_->run(batch))).cpu();
}

void TeacherRunner::add_to(Batch& batch, const at::Tensor& output_rows) const {
  const Tensors outputs = outputs_.unpack(send_to(execution_.device, output_rows));
  for (const auto& [id, top_k, output] : std::views::zip(part_.graph.outputs, part_.top_k, outputs)) {
    const Node& node = part_.graph.nodes[id];
    batch[node.name] = top_k > 0 ? expand_top_k(output, node.info.channels()) : output;
  }
}

int64_t TeacherRunner::fixed_batch_size() {
  if (!batch_size_) {
    batch_size_ = execution_.device.is_cpu() ? batch_size_for_cpu(part_.graph) : batch_size_on_gpu_;
    for (const Node& node : opaque_nodes(part_.graph)) {
      batch_size_ = node.layer_as<OpaqueRun>()->model().traits().batch_size.value_or(*batch_size_);
    }
    if (execution_.device.is_cpu() || at::globalContext().deterministicAlgorithms()) {
      const at::Tensor rows = run(inputs_.pack(trial_inputs(*batch_size_)));
      batch_size_ = rows.equal(rows[0].expand_as(rows)) ? batch_size_ : 1;
    }
  }
  return batch_size_.value_or(1);
}

Batch TeacherRunner::named_inputs(const Tensors& inputs) const {
  Batch batch;
  for (const auto& [node, input] : std::views::zip(input_nodes_, inputs)) {
    batch[node->name] = input;
  }
  return batch;
}

Tensors TeacherRunner::trial_inputs(int64_t samples) const {
  Tensors inputs;
  for (const Node* node : input_nodes_) {
    inputs.push_back(at::cat(Tensors(samples, made_up_sample(node->info))));
  }
  return inputs;
}

Tensors TeacherRunner::in_stored_form(Tensors outputs) const {
  for (const auto& [top_k, output] : std::views::zip(part_.top_k, outputs)) {
    output = top_k > 0 ? keep_top_k(output, top_k) : output;
  }
  return outputs;
}

}  // namespace retort
