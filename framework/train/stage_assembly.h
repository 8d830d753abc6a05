#pragma once

#include "train/scoring_planner.h"

namespace retort {

struct AssembledStages {
  std::vector<Stage> stages;
  // For each model that some stage runs.
  std::vector<Outcome> outcomes;
};

// Turns each stage's config into objects, by a dry run on the CPU. All that is wrong goes into `mistakes`.
AssembledStages assemble_stages(const ExperimentConfig& config, Datasets& datasets, const Models& models,
                                Provenance provenance, Mistakes& mistakes);

}  // namespace retort
