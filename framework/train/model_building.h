#pragma once

#include "data/dataset.h"
#include "nn/model.h"
#include "train/experiment_config.h"
#include "train/run_inputs.h"

namespace retort {

// Builds and initialises a model for batches like `example`, which may come from no dataset.
std::shared_ptr<Model> build_model(const Named<ModelConfig>& entry, const ExperimentConfig& config,
                                   const Batch& example, const Dataset* data);

// The tensors of the last layers that give one score for each class.
std::vector<std::string> head_of(const Model& model, const ModelConfig& config);

// Logs what was loaded. Weights that are not finite are a Mistake. `head` stays as it was drawn if the
// source's is for another number of classes.
LoadedWeights load_model_weights(Model& model, const WeightsSource& source,
                                 const std::vector<std::string>& head = {});

}  // namespace retort
