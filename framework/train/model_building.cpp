#include "train/model_building.h"

#include "core/log.h"
#include "nn/opaque_model.h"
#include "nn/tensor_set.h"
#include "weights/loading.h"
#include "weights/tensor_names.h"

namespace retort {

std::shared_ptr<Model> build_model(const Named<ModelConfig>& config, const DataShape& data, int64_t seed) {
  try {
    auto model = std::make_shared<Model>(Model{config.name, config.value.architecture->build(data),
                                               RandomKey(seed).child("models").child(config.name)});
    initialize_modules(*model->root, model->init_key);
    return model;
  } catch (const Mistake& mistake) {
    throw mistake.at(config.where);
  }
}

LoadedWeights load_model_weights(Model& model, const WeightsSource& source) {
  const NamedTensors state = state_of(*model.root);
  if (source.is_random() && as_opaque(*model.root) != nullptr) {
    throw Mistake(source.where,
                  fmt::format("{} has its file's weights, which cannot be drawn anew", model.name));
  }
  if (source.is_random()) {
    return {fingerprint_of(state), {}};
  }
  const LoadReport report = load_weights(source, state);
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
