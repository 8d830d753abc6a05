#include "train/store/int8_teacher.h"

#include "core/log.h"
#include "data/selection.h"
#include "runtime/int8.h"
#include "runtime/program.h"

namespace retort {
namespace {

constexpr size_t kCalibrationSamples = 256;
constexpr size_t kComparedSamples = 512;
constexpr size_t kSamplesInATrial = 32;

std::vector<Batch> batches_of(const Dataset& dataset, std::span<const int64_t> samples) {
  std::vector<Batch> batches;
  for (const auto& chunk : samples | std::views::chunk(kSamplesInATrial)) {
    batches.push_back(dataset.batch(chunk, RandomKey().child("int8"), c10::kCPU));
  }
  return batches;
}

struct Closeness {
  double same_classes = 0;
  double squared_error = 0;
  double squared_size = 0;

  void add(const at::Tensor& quantized, const at::Tensor& exact) {
    same_classes += exact.dim() == 2 ? (quantized.argmax(1) == exact.argmax(1)).sum().item<double>() : 0;
    squared_error += (quantized - exact).square().sum().item<double>();
    squared_size += exact.square().sum().item<double>();
  }
};

void log_closeness(const TeacherPart& part, const Graph& quantized, const Stage& stage,
                   std::span<const int64_t> samples) {
  const Program exact(part.graph, stage.execution);
  const Program fast(quantized, stage.execution);
  std::vector<Closeness> outputs(part.graph.outputs.size());
  for (const Batch& batch : batches_of(*stage.data.dataset, samples)) {
    for (const auto& [closeness, own, wanted] : std::views::zip(outputs, fast.run(batch), exact.run(batch))) {
      closeness.add(own.to(at::kFloat), wanted.to(at::kFloat));
    }
  }
  for (const auto& [id, closeness] : std::views::zip(part.graph.outputs, outputs)) {
    const Node& node = part.graph.nodes[id];
    const double agreement = 100 * closeness.same_classes / static_cast<double>(samples.size());
    log_info(
        "int8  {} is {:.2f}% off the exact teacher on {} samples{}", node.name,
        100 * std::sqrt(closeness.squared_error / closeness.squared_size), samples.size(),
        node.info.axes == "NC" ? fmt::format(", and agrees on the top class of {:.1f}%", agreement) : "");
  }
}

}  // namespace

void check_int8(const TeacherPart& part, const Stage& stage) {
  quantize_to_int8(part.graph, std::vector{example_batch(*stage.data.dataset)}, stage.execution);
}

Graph make_int8_teacher(const TeacherPart& part, const Stage& stage) {
  const Dataset& dataset = *stage.data.dataset;
  const std::vector<int64_t> order = shuffled_indices(dataset.info().size, RandomKey().child("int8"));
  const auto calibration = std::span(order).first(std::min(kCalibrationSamples, order.size()));
  Graph quantized = quantize_to_int8(part.graph, batches_of(dataset, calibration), stage.execution);
  log_closeness(part, quantized, stage, std::span(order).last(std::min(kComparedSamples, order.size())));
  return quantized;
}

}  // namespace retort
