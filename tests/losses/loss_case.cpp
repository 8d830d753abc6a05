#include "tests/losses/loss_case.h"

#include "core/dotted_names.h"
#include "nn/norm_layers.h"
#include "nn/parameter_list.h"
#include "nn/simple_layers.h"
#include "passes/pruning.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

fs::path reference_file(const std::string& name) {
  return fs::path(RETORT_SOURCE_DIR) / "tests/reference/methods" / name;
}

NamedTensors stored(const std::string& prefix) {
  static const NamedTensors kTensors = read_safetensors(reference_file("tensors.safetensors"));
  return strip_prefix(kTensors, prefix);
}

std::shared_ptr<Loss> loss_of(const LossCase& given) { return component<Loss>("{type: " + given.keys + "}"); }

class Parameters : public Sequential {
 public:
  explicit Parameters(const NamedTensors& tensors) {
    for (const auto& [name, tensor] : tensors) {
      add_parameter(name, tensor);
    }
  }
};

void load(const NamedTensors& from, const NamedTensors& into) {
  for (const auto& [name, tensor] : from) {
    ASSERT_TRUE(into.contains(name)) << name;
    ASSERT_EQ(into.at(name).sizes(), tensor.sizes()) << name;
    into.at(name).copy_(tensor);
  }
}

}  // namespace

LossCase LossCase::with_features(const std::function<at::Tensor(const at::Tensor&)>& change) const {
  const std::shared_ptr<Loss> loss = loss_of(*this);
  std::vector<Located<std::string>> named = loss->inputs;
  named.append_range(loss->targets);
  LossCase changed = *this;
  for (auto& [name, tensor] : changed.batch) {
    if (name != "labels" && std::ranges::any_of(named, [entry = name](const auto& feature) {
          return is_within(entry, feature.value);
        })) {
      tensor = change(tensor);
    }
  }
  return changed;
}

const std::vector<Reference>& references() {
  static const std::vector<Reference> kAll = [] {
    std::vector<Reference> all;
    const ConfigNode cases = parse_yaml(read_file(reference_file("cases.json")), "cases.json");
    for (const ConfigNode& entry : cases.children) {
      const NamedTensors own = stored(std::to_string(all.size()));
      LossCase given = loss_case(entry.text_of("keys"), strip_prefix(own, "batch"));
      given.loaded = strip_prefix(own, "loaded");
      given.samples = std::stoll(entry.text_of("samples"));
      all.push_back({given, entry.text_of("is_random") == "true", std::stod(entry.text_of("value")),
                     strip_prefix(own, "gradients"), strip_prefix(own, "buffers")});
    }
    return all;
  }();
  return kAll;
}

LossCase loss_case(const std::string& keys, NamedTensors further_entries) {
  further_entries.merge(stored("features"));
  return {.keys = keys, .batch = further_entries, .samples = further_entries.at("inputs").size(0)};
}

LossRun::LossRun(const LossCase& given, const Execution& execution)
    : loss(loss_of(given)),
      batch_(given.with_features([](const at::Tensor& x) { return x.clone().requires_grad_(); }).batch) {
  // A stage's dry run is in fp32.
  Recorder recorder(given.with_features([](const at::Tensor& x) { return x.to(at::kFloat); }).batch);
  const auto& targets = loss->targets.empty() ? loss->inputs : loss->targets;
  std::vector<HookedPair> hooked;
  hooked.reserve(targets.size());
  for (size_t place = 0; place < targets.size(); ++place) {
    hooked.push_back({hook(recorder, loss->inputs[std::min(place, loss->inputs.size() - 1)].value),
                      hook(recorder, targets[place].value)});
  }

  std::vector<ValueId> outputs;
  for (const auto& [input, target] : loss->connect_all(hooked, {*loss->modules, "loss", RandomKey()})) {
    LossPair pair{.input = input.info(),
                  .target = target.info(),
                  .target_is_labels = targets[0].value == "labels",
                  .samples = given.samples,
                  .index = pairs_.size()};
    if (batch_.contains("labels")) {
      pair.labels = recorder.input("labels").info();
    }
    loss->prepare(pairs_.emplace_back(pair));
    outputs.append_range(std::array{input.id, target.id});
  }
  load(given.loaded, state_of(*loss->modules));
  execution.place(state_of(*loss->modules));
  for (const auto& [name, parameter] : loss->parameters()) {
    parameter.requires_grad_();
  }

  Graph graph = prune({recorder.graph().nodes, outputs});
  for (Node& node : graph.nodes) {
    node.training = node.owner != nullptr;
    node.needs_gradient = node.layer != nullptr;
  }
  program_ = std::make_unique<Program>(graph, execution);
}

// The features take their padding from the inputs. Those named "teacher_turned" and so on have four rows for
// each sample. If the batch has the tensors of a BatchNorm, "wide_map" passes through it.
Value LossRun::hook(Recorder& recorder, const std::string& name) const {
  if (name == "labels") {
    return recorder.input(name);
  }
  if (loss->reads_parameters()) {
    Parameters model(strip_prefix(batch_, name));
    return apply<ParameterList>({recorder.input("inputs")}, model);
  }
  const Value features = apply<Function>({recorder.input("inputs"), recorder.input(name)}, "Features",
                                         [](const Tensors& entries) { return entries[1]; });
  if (name == "wide_map" && batch_.contains("norm.weight")) {
    const auto norm = std::make_shared<BatchNorm>(features.info().channels());
    norm->initialize({});
    load(strip_prefix(batch_, "norm"), state_of(*norm));
    return (*norm)(features);
  }
  return name.ends_with("turned") ? recorder.name_rows(features, "turned") : features;
}

at::Tensor LossRun::value(RandomKey key) {
  const Generators generators(key);
  LossCall call;
  call.generators = &generators;
  outputs_ = program_->run(batch_, generators);
  at::Tensor total = at::zeros({});
  for (const LossPair& pair : pairs_) {
    const at::Tensor sum =
        loss->sum(pair, outputs_[2 * pair.index], outputs_[2 * pair.index + 1], batch_, call);
    total = total + sum / loss->denominator(loss->count(pair, batch_));
  }
  return total;
}

NamedTensors LossRun::gradients(const at::Tensor& value) const {
  NamedTensors found = loss->parameters();
  found.insert_range(batch_);
  std::erase_if(found, [](const auto& entry) { return !entry.second.requires_grad(); });
  std::ranges::copy(
      torch::autograd::grad({value}, found | std::views::values | std::ranges::to<Tensors>(), {},
                            /*retain_graph=*/true, /*create_graph=*/false, /*allow_unused=*/true),
      std::views::values(found).begin());
  std::erase_if(found, [](const auto& entry) { return !entry.second.defined(); });
  return found;
}

void LossRun::remember() const {
  const at::NoGradGuard no_gradients;
  for (const LossPair& pair : pairs_) {
    const at::Tensor notes =
        loss->notes(pair, outputs_[2 * pair.index], outputs_[2 * pair.index + 1], batch_);
    if (notes.defined()) {
      loss->remember(pair, notes);
    }
  }
}

}  // namespace retort::testing
