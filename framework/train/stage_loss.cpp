#include "train/stage_loss.h"

#include "train/experiment.h"
#include "train/learners.h"
#include "weights/run_layout.h"

namespace retort {

ScoreRecord score_stage_loss(const fs::path& run, StoredModel& model, const TestConfig& scoring) {
  const CheckpointInfo& info = model.sources().at(0);
  const Checkpoint checkpoint(is_checkpoint(run) ? run
                                                 : RunLayout{run}.checkpoints() / checkpoint_name(info.step));
  ConfigNode on_cpu = model.tree();
  on_cpu.set("device", ConfigNode::scalar("cpu"));  // Where a scorer makes its dry run.
  Experiment experiment = assemble_experiment(on_cpu, &checkpoint);
  restore_models(experiment, checkpoint, checkpoint.state());
  const Stage& stage =
      *std::ranges::find(experiment.stages, experiment.config.stage(info.stage).name, &Stage::name);
  Scorer scorer(model.name(), model.scoring_data(scoring));
  scorer.add_stage_loss(objective_of(stage, model.name()));
  return {"validate", {info.stage, info.epoch, info.step}, scorer.dataset(), scorer.run(stage.execution)};
}

}  // namespace retort
