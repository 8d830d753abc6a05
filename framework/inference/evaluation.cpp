#include "inference/evaluation.h"

#include "core/log.h"
#include "data/loader.h"
#include "data/normalization.h"
#include "metrics/classification.h"
#include "nn/preprocessing.h"
#include "runtime/program.h"

namespace retort {
namespace {

// Stands for a guess or label at a position that is not real.
constexpr int64_t kPadding = -2;

}  // namespace

int64_t EvaluationData::for_own_batches(const Execution& execution,
                                        const std::function<void(const Batch&)>& visit) const {
  const int64_t batches = (std::min(limit, dataset->info().size) - 1) / batch_size + 1;
  const auto [first, count] = Share{execution.group.rank(), execution.group.size()}.of(batches);
  Loader loader(dataset, {.batch_size = batch_size, .workers = workers, .device = execution.device},
                RandomKey());
  loader.seek(0, first);
  loader.stop_after(count);
  for (int64_t done = 0; done < count; ++done) {
    show_status(fmt::format("scoring on {}: {}%", name, 100 * done / count));
    try {
      visit(loader.next());
    } catch (const c10::Error& error) {
      if (!has_own_batch_size || !is_out_of_memory(error)) {
        throw;
      }
      throw Failure(fmt::format(
          "out of memory while scoring on '{}'\n  try `batch_size: {}` under `validate` and `test`\n  {}",
          name, (batch_size + 1) / 2, message_of(error)));
    }
  }
  show_status({});
  return std::min(batches * batch_size, dataset->info().size);
}

Batch two_samples(const Dataset& dataset, c10::Device device) {
  return dataset.batch(std::array<int64_t, 2>{0, dataset.info().size - 1}, RandomKey(), device);
}

Batch example_batch(const Dataset& dataset) {
  Batch example = two_samples(dataset, c10::kCPU);
  if (const Normalization done = normalization_of(dataset); !done.mean.empty()) {
    example[kNormalizationEntry] = at::stack({at::tensor(done.mean), at::tensor(done.deviation)});
  }
  if (!dataset.info().holds_pixels) {
    example[kVerbatimEntry] = at::empty({0});
  }
  return example;
}

std::string why_not_class_scores(const ValueInfo& output, const Dataset& dataset) {
  const Batch example = example_batch(dataset);
  const std::optional<int64_t> classes = dataset.info().num_classes;
  if (!example.contains("labels") || !classes) {
    return "the dataset has no class labels";
  }
  Shape positions = output.shape;
  const bool has_classes = output.axes.contains('C');
  if (has_classes) {
    positions.erase(positions.begin() + output.channel_axis());
  }
  if (!has_classes || example.at("labels").sizes() != positions || output.channels() < *classes) {
    return fmt::format("an output of shape {} does not score the dataset's {} classes", output.shape_text(),
                       *classes);
  }
  return {};
}

Classification classify(const Graph& graph, const Execution& execution, const EvaluationData& data,
                        bool uses_labels) {
  const at::NoGradGuard no_gradients;
  const ValueInfo& output = graph.nodes[graph.outputs.front()].info;
  const Program program(graph, execution);
  ClassificationTally tally(output.channels(), execution.device);
  Tensors guesses{at::empty({0}, at::device(execution.device).dtype(at::kLong))};
  const int64_t samples = data.for_own_batches(execution, [&](const Batch& batch) {
    const at::Tensor scores =
        program.run(batch).front().movedim(output.channel_axis(), -1).reshape({-1, output.channels()});
    const auto without_padding = [&](const at::Tensor& values) {
      return output.mask.empty()
                 ? values
                 : values.masked_fill(batch.at(output.mask).flatten().logical_not(), kPadding);
    };
    guesses.push_back(without_padding(first_guesses(scores)));
    if (uses_labels) {
      tally.add(scores, without_padding(batch.at("labels").flatten()));
    }
  });
  execution.group.sum(tally.totals());
  Classification result{uses_labels ? tally.score() : Score{}, at::cat(guesses)};
  result.score.samples = samples;
  return result;
}

double agreement(const at::Tensor& guesses, const at::Tensor& others, const Execution& execution) {
  const at::Tensor counts = at::stack(
      {(guesses.eq(others) & guesses.ge(0)).sum(at::kDouble), guesses.ne(kPadding).sum(at::kDouble)});
  execution.group.sum(counts);
  return 100 * counts[0].item<double>() / counts[1].item<double>();
}

}  // namespace retort
