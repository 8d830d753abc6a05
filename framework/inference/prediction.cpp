#include "inference/prediction.h"

#include "runtime/program.h"

namespace retort {

void predict(const Graph& graph, const Execution& execution, const EvaluationData& data, int64_t most_classes,
             const std::function<void(const Prediction&)>& visit) {
  const ValueInfo& output = graph.nodes[graph.outputs.front()].info;
  if (output.axes != "NC" || output.channels() < 2) {
    throw Mistake(fmt::format("an output of shape {} is no set of class scores", output.shape_text()));
  }
  const at::NoGradGuard no_gradients;
  const Program program(graph, execution);
  const auto count = static_cast<size_t>(std::min(most_classes, output.channels()));
  int64_t sample = 0;
  data.for_own_batches(execution, [&](const Batch& batch) {
    const at::Tensor scores = program.run(batch).front().to(c10::kCPU, at::kFloat);
    const auto [probabilities, classes] = scores.softmax(1).topk(static_cast<int64_t>(count), 1);
    if (probabilities.isnan().any().item<bool>()) {
      throw Failure("the model's scores are not finite");
    }
    for (size_t first = 0; std::cmp_less(first, classes.numel()); first += count) {
      visit({sample++,
             {classes.const_data_ptr<int64_t>() + first, count},
             {probabilities.const_data_ptr<float>() + first, count}});
    }
  });
}

}  // namespace retort
