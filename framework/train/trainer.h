#pragma once

#include "core/profile.h"
#include "train/checkpointer.h"
#include "train/experiment.h"
#include "train/stage_run.h"

namespace retort {

// Takes an experiment through its stages.
class Trainer {
 public:
  // Starts at the beginning. Nothing is written before `run`.
  explicit Trainer(Experiment& experiment) : experiment_(experiment) {}

  // Moves to where a checkpoint was saved.
  void restore(const Checkpoint& checkpoint, const NamedTensors& state);

  bool is_done() const;
  bool has_stopped_early() const { return current_ && current_->has_stopped_early(); }
  const DivergedModels& diverged() const { return diverged_; }
  Moment moment() const;
  Snapshot snapshot(std::vector<Score> scores = {}) const;

  // Has this process keep the records and checkpoints, in a folder whose newest checkpoint is `start`.
  void write_to(const RunLayout& run, const CheckpointInfo& start);
  // Has `run` time the phases of its steps.
  void keep_profiles() { keeps_profiles_ = true; }
  // A table for each stage that has made steps since.
  const std::string& profiles() const { return profiles_; }
  // Trains to the end, or else saves and returns the signal that asked some process to stop.
  int run();

 private:
  const Stage& stage() const { return experiment_.stages[stage_index_]; }
  void begin_stage();
  void advance();
  StepResult run_step();
  void report_profile();
  void take_over_leaders_models() const;
  bool is_asked_to_stop() const;
  void record_steps();
  std::vector<Score> validate();
  void save(std::vector<Score> scores);

  Experiment& experiment_;
  std::optional<RunLayout> run_;
  size_t stage_index_ = 0;
  int64_t step_ = 0;
  int64_t saved_step_ = 0;
  bool group_is_asked_to_stop_ = false;
  DivergedModels diverged_;
  std::optional<Checkpointer> checkpointer_;
  bool keeps_profiles_ = false;
  // Of the stage in progress.
  std::optional<Profile> profile_;
  std::string profiles_;
  // Null before the first stage begins.
  std::unique_ptr<StageRun> current_;
};

}  // namespace retort
