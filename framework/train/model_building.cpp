#include "train/model_building.h"

#include "core/dotted_names.h"
#include "core/log.h"
#include "nn/opaque_model.h"
#include "nn/tensor_set.h"
#include "train/classes.h"
#include "weights/loading.h"
#include "weights/tensor_names.h"

namespace retort {

std::shared_ptr<Model> build_model(const Named<ModelConfig>& entry, const ExperimentConfig& config,
                                   const Batch& example, const Dataset* data) {
  try {
    const std::shared_ptr<Layer> preprocess = entry.value.input.layer_for(example);
    const at::Tensor& given = example.at("inputs");
    const at::Tensor inputs = preprocess ? preprocess->compute({given}, {}) : given;
    const int64_t classes = classes_for(entry, config, data, example.contains("labels"));
    const DataShape shape{inputs.sizes().slice(1).vec(), classes > 0 ? std::optional(classes) : std::nullopt};
    auto model = std::make_shared<Model>(Model{entry.name, entry.value.architecture->build(shape),
                                               RandomKey(config.seed).child("models").child(entry.name),
                                               entry.value.input});
    initialize_modules(*model->root, model->init_key);
    return model;
  } catch (const Mistake& mistake) {
    throw mistake.at(entry.where);
  }
}

std::vector<std::string> head_of(const Model& model, const ModelConfig& config) {
  std::vector<std::string> head;
  for (const auto& [path, module] : modules_of(*model.root) | std::views::reverse) {
    const NamedTensors& own = module->own_parameters();
    if (own.empty()) {
      continue;
    }
    if (const auto weight = own.find("weight");
        weight == own.end() || weight->second.dim() < 2 || weight->second.size(0) != config.num_classes()) {
      break;
    }
    for (const std::string& name : names_of(own)) {
      head.push_back(join_path(path, name));
    }
  }
  return head;
}

LoadedWeights load_model_weights(Model& model, const WeightsSource& source,
                                 const std::vector<std::string>& head) {
  const NamedTensors state = state_of(*model.root);
  if (source.is_random() && as_opaque(*model.root) != nullptr) {
    throw Mistake(source.where,
                  fmt::format("{} has its file's weights, which cannot be drawn anew", model.name));
  }
  if (source.is_random()) {
    return {fingerprint_of(state), {}};
  }
  const LoadReport report = load_weights(source, state, head);
  TensorSet loaded;
  std::vector<std::string> spoilt;
  for (const std::string& name : report.loaded) {
    const at::Tensor& tensor = state.at(name);
    if (loaded.insert(tensor) && !std::isfinite(tensor.sum().item<double>()) &&
        !tensor.isfinite().all().item<bool>()) {
      spoilt.push_back(name);
    }
  }
  if (!spoilt.empty()) {
    throw Mistake(source.where,
                  fmt::format("{} has NaN or infinity in {}", source.describe(), list_some(spoilt)));
  }
  log_info("{}: {}: {}", model.name, source.describe(), report.summary());
  return {fingerprint_of(loaded.members_among(state)), names_of(loaded.others_among(state))};
}

}  // namespace retort
