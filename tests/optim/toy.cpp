#include "tests/optim/toy.h"

#include <ATen/ATen.h>

#include "core/dotted_names.h"

namespace retort::testing {

at::Tensor wave(at::IntArrayRef shape, int64_t phase) {
  return (at::arange(c10::multiply_integers(shape), at::kDouble) * 0.7 + phase)
      .sin()
      .to(at::kFloat)
      .view(shape)
      .clone();
}

std::vector<ConfigNode> reference_cases(const std::string& section) {
  static const ConfigNode kReference =
      parse_yaml(read_file(fs::path(RETORT_SOURCE_DIR) / "tests/reference/optim.json"), "optim.json");
  return kReference.find(section)->children;
}

std::vector<double> numbers(const ConfigNode& list) { return read_as<std::vector<double>>(list); }

std::shared_ptr<Scheduler> scheduler_from(const std::string& yaml) {
  return yaml.empty() ? nullptr : from_yaml<std::shared_ptr<Scheduler>>(yaml);
}

::testing::AssertionResult is_identical(const NamedTensors& actual, const NamedTensors& expected) {
  for (const auto& [name, tensor] : expected) {
    if (!actual.contains(name) || !actual.at(name).equal(tensor)) {
      return ::testing::AssertionFailure() << name << " differs";
    }
  }
  return ::testing::AssertionResult(actual.size() == expected.size()) << "there are extra tensors";
}

NamedTensors cloned(const NamedTensors& tensors) {
  NamedTensors copies;
  for (const auto& [name, tensor] : tensors) {
    copies[name] = tensor.detach().clone(at::MemoryFormat::Contiguous);
  }
  return copies;
}

Toy::Toy()
    : trainable{{"conv.weight", wave({3, 3, 2, 2}, 0)},
                {"conv.bias", wave({3}, -1), true},
                {"bn.weight", wave({3}, -2), false, true},
                {"fc.weight", wave({2, 3}, -3)}} {
  register_optim(registry());
  for (const TrainableTensor& entry : trainable) {
    parameters[entry.name] = entry.tensor.requires_grad_();
  }
  parameters["tied.weight"] = parameters.at("fc.weight");
  parameters["frozen.weight"] = at::ones({2});
}

OptimizerPlan Toy::plan(const std::string& optimizers, const std::string& scheduler, Horizon horizon) const {
  const auto select = [this](const Located<std::string>& module) {
    std::vector<at::Tensor> selected;
    for (const auto& [name, tensor] : parameters) {
      if (is_within(name, module.value)) {
        selected.push_back(tensor);
      }
    }
    if (selected.empty()) {
      throw Mistake("there is no module '" + module.value + "'");
    }
    return selected;
  };
  return {from_yaml<std::vector<std::shared_ptr<Optimizer>>>(optimizers),
          scheduler_from(scheduler),
          trainable,
          select,
          horizon,
          1,
          {}};
}

OptimizerSet Toy::optimizers(const std::string& yaml, const std::string& scheduler, Horizon horizon) const {
  return OptimizerSet(plan(yaml, scheduler, horizon));
}

void Toy::give_gradients(int64_t step) const {
  int64_t phase = 2 * step;
  for (const TrainableTensor& entry : trainable) {
    ++phase;
    if (entry.name != "fc.weight" || step >= 2) {
      entry.tensor.mutable_grad() = wave(entry.tensor.sizes(), phase);
    }
  }
}

void Toy::train(OptimizerSet& set, int64_t first, int64_t end) const {
  for (int64_t step = first; step < end; ++step) {
    give_gradients(step);
    EXPECT_TRUE(take_step(set));
    set.report(1, {});
    if (step % 4 == 3) {
      set.end_epoch();
    }
  }
}

void Toy::use_channels_last() const {
  const at::Tensor& weight = parameters.at("conv.weight");
  weight.set_data(weight.detach().contiguous(at::MemoryFormat::ChannelsLast));
}

at::Tensor Toy::weights() const {
  std::vector<at::Tensor> flat;
  flat.reserve(trainable.size());
  for (const TrainableTensor& entry : trainable) {
    flat.push_back(entry.tensor.detach().flatten());
  }
  return at::cat(flat);
}

}  // namespace retort::testing
