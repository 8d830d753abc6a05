#pragma once

#include "train/experiment_config.h"
#include "train/run_inputs.h"

namespace retort {

// A model with its initial weights, which depend on the seed and its name alone.
std::shared_ptr<Model> build_model(const Named<ModelConfig>& config, const DataShape& data, int64_t seed);

// Loads a model's `weights`, and logs what came of it. NaN or infinity among them is a Mistake.
LoadedWeights load_model_weights(Model& model, const WeightsSource& source);

}  // namespace retort
