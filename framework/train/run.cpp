#include "train/run.h"

#include "core/log.h"
#include "core/stop_signal.h"
#include "train/agreement.h"
#include "train/config_completion.h"
#include "train/continuity.h"
#include "train/fork.h"
#include "train/results.h"
#include "train/run_config.h"
#include "train/run_folder.h"
#include "train/trainer.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

ResumePoint fork_point(const fs::path& source) {
  if (!fs::exists(source)) {
    throw missing_path(source);
  }
  std::optional<ResumePoint> point = find_resume_point(source);
  if (!point) {
    throw Mistake(fmt::format("'{}' is no checkpoint, and no run with a sound one", source.string()));
  }
  return std::move(*point);
}

void refuse_to_overwrite(const fs::path& needed, const Location& where, const RunLayout& run) {
  const fs::path path = fs::weakly_canonical(needed);
  const auto takes_in = [&](const fs::path& output) {
    const fs::path relative = path.lexically_relative(fs::weakly_canonical(output));
    return !relative.empty() && *relative.begin() != "..";
  };
  if (path == fs::weakly_canonical(run.folder) || std::ranges::any_of(run.outputs(), takes_in)) {
    throw Mistake(where,
                  fmt::format("--overwrite would delete '{}', which this run starts from", needed.string()),
                  "use another --output");
  }
}

void protect_sources(const RunRequest& request, const ExperimentConfig& config, const RunLayout& run) {
  if (!request.config_file.empty() && !is_run_config(request.config_file)) {
    refuse_to_overwrite(request.config_file, {}, run);
  }
  if (request.resume_from) {
    refuse_to_overwrite(*request.resume_from, {}, run);
  }
  for (const auto& model : config.models) {
    if (const auto& weights = model.value.weights; weights && weights->is_local()) {
      refuse_to_overwrite(weights->path, weights->where, run);
    }
    if (const std::string file = resolved_keys(*model.value.architecture).text_of("path"); !file.empty()) {
      refuse_to_overwrite(file, model.where, run);
    }
  }
}

// Gives the folder its first checkpoint before any other file, so that a crash leaves a run or nothing.
CheckpointInfo begin_run(RunFolder& folder, const Trainer& trainer, const Checkpoint* source,
                         bool overwrite) {
  folder.begin(overwrite);
  const Snapshot first = trainer.snapshot(source != nullptr ? source->info().scores : std::vector<Score>{});
  if (source != nullptr) {
    log_info("forking '{}' into '{}'", source->folder().string(), folder.layout().folder.string());
    stage_history(*source, folder.layout());
  }
  write_checkpoint(folder.layout().checkpoints(), first);
  return first.info;
}

RunResult result_of_finished(const Experiment& experiment, const Trainer& trainer, const RunLayout& run) {
  std::vector<std::string> losses;
  for (const auto& [model, step] : trainer.diverged()) {
    losses.push_back(fmt::format("{} diverged at step {}, and has no result", model, step));
  }
  return {0, trainer.profiles(), read_file(run.summary()),
          summarize(experiment, read_score_records(run.metrics()), trainer.diverged()),
          fmt::format("{}", fmt::join(losses, "\n"))};
}

RunResult train_to_the_end(const RunRequest& request, const Experiment& experiment, Trainer& trainer,
                           const std::optional<RunLayout>& run) {
  if (request.profile) {
    trainer.keep_profiles();
  }
  if (const int signal = trainer.run(); signal != 0) {
    log_info("stopped at step {}; the same command resumes the run", trainer.moment().step);
    return {signal, run ? trainer.profiles() : ""};
  }
  conclude_run(experiment, run, trainer.moment(), trainer.diverged());
  if (!run) {
    return {};
  }
  log_info("the run is in '{}'", run->folder.string());
  return result_of_finished(experiment, trainer, *run);
}

Experiment assemble(const RunRequest& request, const std::optional<ResumePoint>& point) {
  const Checkpoint* checkpoint = point ? &point->checkpoint : nullptr;
  return assemble_experiment(complete_config(request.config, checkpoint), checkpoint, request.group);
}

struct Start {
  // Nothing, for a fresh run.
  std::optional<ResumePoint> point;
  bool resumes = false;
  bool is_finished = false;
};

Start find_start(const RunRequest& request, const RunFolder& folder, bool overwrite) {
  const RunLayout& run = folder.layout();
  std::optional<ResumePoint> point = overwrite ? std::nullopt : find_resume_point(run.folder);
  const bool resumes = point.has_value();
  const bool is_finished = !overwrite && run.is_finished();
  if (!resumes && !overwrite && (!is_finished || request.resume_from)) {
    folder.require_unused();
  }
  if (request.resume_from && point) {
    require_origin(run, point->checkpoint, *request.resume_from);
  } else if (request.resume_from) {
    point = fork_point(*request.resume_from);
  }
  return {std::move(point), resumes, is_finished};
}

// It tells the others which checkpoint to start from, and later whether the run is finished already.
RunResult lead_run(const RunRequest& request, const LaunchMarks& launch) {
  RunFolder folder(read_as<fs::path>(*request.config.find("output")));
  const RunLayout& run = folder.layout();
  const bool overwrite = request.overwrite && !folder.was_overwritten_by(launch);
  auto [point, resumes, is_finished] = find_start(request, folder, overwrite);
  const Checkpoint* checkpoint = point ? &point->checkpoint : nullptr;
  request.group.broadcast(point ? fs::absolute(checkpoint->folder()).string() : "");

  Experiment experiment = assemble(request, point);
  if (overwrite) {
    protect_sources(request, experiment.config, run);
  }
  Trainer trainer(experiment);
  if (point) {
    check_continuity(experiment, *checkpoint, resumes ? Continuation::kResume : Continuation::kFork);
    trainer.restore(*checkpoint, std::exchange(point->state, {}));
  }
  check_agreement(experiment, checkpoint);
  request.group.wait_for_all();  // Nothing in the folder changes while another process may be reading it.
  // Its last checkpoints may have been deleted.
  const bool stays_finished =
      is_finished &&
      (trainer.is_done() || is_same_experiment(load_run_config(run.folder), experiment.resolved));
  request.group.broadcast(stays_finished ? "finished" : "");
  if (stays_finished) {
    log_info("the run in '{}' {}; --overwrite starts it again", run.folder.string(),
             trainer.has_stopped_early() ? "stopped early, and a fork without `early_stopping` would go on"
                                         : "is finished");
    return result_of_finished(experiment, trainer, run);
  }
  watch_stop_signals();
  if (resumes) {
    log_info("resuming '{}' at step {}, in stage {}", run.folder.string(), checkpoint->info().step,
             checkpoint->info().stage);
  }
  const CheckpointInfo start =
      resumes ? checkpoint->info() : begin_run(folder, trainer, checkpoint, overwrite);
  if (request.overwrite) {
    folder.note_overwriter(launch);
  }
  folder.rewind(start.step);
  write_file_atomically(run.config(), to_yaml(experiment.resolved));
  log_to_file(run.log());
  trainer.write_to(run, start);
  return train_to_the_end(request, experiment, trainer, run);
}

RunResult follow_run(const RunRequest& request) {
  const fs::path start = request.group.broadcast(std::string());
  if (!start.empty() && !is_checkpoint(start)) {
    throw Mistake(
        fmt::format("rank 0 goes on from '{}', which this machine cannot see", start.string()),
        "keep the run on a file system that all the machines share, or copy it to the same path on each");
  }
  std::optional<ResumePoint> point = start.empty() ? std::nullopt : find_resume_point(start);
  Experiment experiment = assemble(request, point);
  Trainer trainer(experiment);
  check_agreement(experiment, point ? &point->checkpoint : nullptr);
  if (point) {
    trainer.restore(point->checkpoint, std::exchange(point->state, {}));
  }
  request.group.wait_for_all();
  if (!request.group.broadcast(std::string()).empty()) {
    return {};
  }
  watch_stop_signals();
  return train_to_the_end(request, experiment, trainer, std::nullopt);
}

}  // namespace

void check_run(const RunRequest& request, const std::vector<RunLayout>& discarded) {
  const RunFolder folder(read_as<fs::path>(*request.config.find("output")));
  const Start start = find_start(request, folder, !discarded.empty());
  const Experiment experiment = assemble(request, start.point);
  for (const RunLayout& run : discarded) {
    protect_sources(request, experiment.config, run);
  }
  if (start.point) {
    check_continuity(experiment, start.point->checkpoint,
                     start.resumes ? Continuation::kResume : Continuation::kFork);
  }
}

RunResult run_experiment(const RunRequest& request) {
  const LaunchMarks launch = gather_launch_marks(request.group);
  return request.group.is_leader() ? lead_run(request, launch) : follow_run(request);
}

}  // namespace retort
