#include "train/store/filling.h"

#include <chrono>

#include "core/log.h"
#include "train/step_loader.h"

namespace retort {
namespace {

// The stage with only the stored teachers whose weights are known by now.
Stage with_known_teachers(Stage stage) {
  std::erase_if(stage.teachers.parts, [&](const TeacherPart& part) {
    if (!part.is_as_loaded && !part.folder.empty()) {
      log_info("{}  {} is left out: the run changes it before this stage's steps", stage.name, part.name());
    }
    return !part.is_as_loaded || part.folder.empty();
  });
  return stage;
}

void fill_for(const Stage& stage) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  StepLoader loader(stage);
  for (int64_t step = 0; step < stage.length.steps; ++step) {
    loader.take(step);
    if (const std::string reason = loader.why_store_is_closed(); !reason.empty()) {
      throw Failure(fmt::format("the store is only partly filled, up to step {} of stage '{}': {}", step,
                                stage.name, reason));
    }
    const double done = static_cast<double>(step + 1) / static_cast<double>(stage.length.steps);
    const double seconds = std::chrono::duration<double>(Clock::now() - start).count();
    show_status(fmt::format("{} {}", stage.name, progress_bar(done, seconds * (1 - done) / done)));
  }
  show_status({});
}

}  // namespace

bool fill_store(const Experiment& experiment) {
  if (!experiment.config.teacher_store.is_on_disk()) {
    throw Mistake("this config has no store on disk",
                  "give it `teacher_store: {path: FOLDER}`, or add --set teacher_store.path=FOLDER");
  }
  bool has_filled = false;
  for (const Stage& planned : experiment.stages) {
    if (const Stage stage = with_known_teachers(planned); !stage.teachers.parts.empty()) {
      fill_for(stage);
      has_filled = true;
    }
  }
  experiment.config.group.wait_for_all();
  return has_filled;
}

}  // namespace retort
