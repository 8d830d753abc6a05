#include "losses/loss.h"
#include "losses/losses.h"
#include "nn/recorder.h"

namespace retort {
namespace {

// GIFT's regulariser (Abnar et al., 2021): the mean, over the tensors, of their summed squared differences.
class ParameterDistance : public Loss {
  bool reads_parameters() const override { return true; }

  HookedPair connect(HookedPair pair, const Heads& /*heads*/) override {
    const auto shapes_in = [](Value list) {
      std::map<std::string, Shape> shapes;
      for (const auto& [name, tensor] : list.recorder->graph().nodes[list.id].layer->own_parameters()) {
        shapes[name] = tensor.sizes().vec();
      }
      return shapes;
    };
    const std::map<std::string, Shape> given = shapes_in(pair.input);
    const std::map<std::string, Shape> wanted = shapes_in(pair.target);
    if (const auto [own, other] = std::ranges::mismatch(given, wanted);
        own != given.end() || other != wanted.end()) {
      throw Mistake(
          fmt::format("the input's and the target's parameters differ in name or shape, from '{}' on",
                      (own != given.end() ? own : other)->first),
          "name the modules that the two have in common, as in student.layer1");
    }
    tensor_counts_.push_back(std::ssize(given));
    return pair;
  }

  at::Tensor unreduced(const LossPair& pair, const at::Tensor& input, const at::Tensor& target,
                       const LossCall& call) const override {
    const at::Tensor distance =
        at::mse_loss(input, target, at::Reduction::Sum) / tensor_counts_.at(pair.index);
    return distance.expand({call.batch->at("inputs").size(0)});
  }

  std::vector<int64_t> tensor_counts_;
};

}  // namespace

void register_parameter_distance(Registry& registry) {
  registry.add<ParameterDistance>(
      "parameter_distance",
      "Pulls a model's parameters towards another's, such as those that it started with");
}

}  // namespace retort
