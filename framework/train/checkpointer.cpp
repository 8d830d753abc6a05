#include "train/checkpointer.h"

#include <fcntl.h>

#include "core/descriptor.h"
#include "core/folders.h"

namespace retort {

Checkpointer::Checkpointer(RunLayout run, CheckpointConfig config)
    : run_(std::move(run)),
      config_(config),
      scores_(run_.scores()),
      kept_(list_checkpoints(run_.checkpoints())) {}

void Checkpointer::continue_from(const CheckpointInfo& info) {
  scores_.record(info);
  prune();
}

void Checkpointer::save(Snapshot snapshot) {
  wait();
  writing_ = std::async(std::launch::async,
                        [this, held = std::move(snapshot)]() mutable { write(std::exchange(held, {})); });
}

void Checkpointer::throw_if_failed() {
  if (writing_.valid() && writing_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    writing_.get();
  }
}

void Checkpointer::wait() {
  if (writing_.valid()) {
    writing_.get();
  }
}

void Checkpointer::write(const Snapshot& snapshot) {
  if (fs::exists(run_.metrics())) {  // After a power cut, no checkpoint may be ahead of the records.
    Descriptor(run_.metrics(), O_RDONLY).sync();
  }
  write_checkpoint(run_.checkpoints(), snapshot);
  kept_.emplace_back(run_.checkpoints() / checkpoint_name(snapshot.info.step));
  scores_.record(snapshot.info);
  prune();
}

// Keeps the newest, each stage's last, and each stage's best for every score.
void Checkpointer::prune() {
  std::map<std::string, std::vector<Checkpoint>> by_stage;
  std::set<fs::path> wanted;
  for (int64_t index = 0; index < std::ssize(kept_); ++index) {
    by_stage[kept_[index].info().stage].push_back(kept_[index]);
    if (std::ssize(kept_) - index <= config_.keep_last) {
      wanted.insert(kept_[index].folder());
    }
  }
  for (const auto& [stage, checkpoints] : by_stage) {
    wanted.insert(checkpoints.back().folder());
    std::set<std::string> models;
    for (const Checkpoint& checkpoint : checkpoints) {
      std::ranges::transform(checkpoint.info().scores, std::inserter(models, models.end()), &Score::model);
    }
    for (const std::string& model : models) {
      const std::vector<Checkpoint> ranked = ranked_by_score(checkpoints, model);
      std::ranges::transform(ranked | std::views::take(config_.keep_best),
                             std::inserter(wanted, wanted.end()), &Checkpoint::folder);
    }
  }
  std::erase_if(kept_, [&](const Checkpoint& checkpoint) {
    if (!wanted.contains(checkpoint.folder())) {
      remove_atomically(checkpoint.folder());
    }
    return !wanted.contains(checkpoint.folder());
  });
}

}  // namespace retort
