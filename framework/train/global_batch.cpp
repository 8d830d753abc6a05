#include "train/global_batch.h"

namespace retort {
namespace {

bool makes_same_steps(const StageConfig& before, int64_t processes_before, const StageConfig& after,
                      int64_t processes) {
  const auto samples = [](const StageConfig& stage, int64_t count) {
    return static_cast<double>(stage.train->loading.batch_size * count) *
           static_cast<double>(stage.grad_accum_step);
  };
  const bool drops_the_same =
      !after.train->loading.drop_last || before.grad_accum_step == after.grad_accum_step;
  return samples(before, processes_before) == samples(after, processes) && drops_the_same &&
         std::ranges::none_of(after.optimizers, &Optimizer::scale_lr);
}

bool is_rebalanced_for(const ExperimentConfig& before, const ExperimentConfig& after, int64_t processes) {
  return before.processes != processes && std::ranges::all_of(after.stages, [&](const StageConfig& stage) {
           const auto earlier = std::ranges::find(before.stages, stage.name, &StageConfig::name);
           return earlier == before.stages.end() ||
                  makes_same_steps(*earlier, before.processes, stage, processes);
         });
}

}  // namespace

int64_t planned_processes(const ExperimentConfig& config, const Checkpoint* resumed) {
  if (resumed == nullptr) {
    return config.group.size();
  }
  const ExperimentConfig before = read_experiment_config(resumed->config());
  return is_rebalanced_for(before, config, config.group.size()) ? config.group.size() : before.processes;
}

bool is_rebalanced(const ExperimentConfig& before, const ExperimentConfig& after) {
  return is_rebalanced_for(before, after, after.processes);
}

}  // namespace retort
