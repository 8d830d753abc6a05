#pragma once

#include <string>
#include <vector>

#include "core/files.h"

namespace retort {

// What is where in a run's folder.
struct RunLayout {
  fs::path folder;

  fs::path config() const { return folder / "config.yaml"; }
  fs::path metrics() const { return folder / "metrics.jsonl"; }
  fs::path scores() const { return folder / "scores.tsv"; }
  fs::path log() const { return folder / "train.log"; }
  fs::path lock() const { return folder / "run.lock"; }
  fs::path checkpoints() const { return folder / "checkpoints"; }
  fs::path weights() const { return folder / "weights"; }
  fs::path weights_list() const { return folder / "weights.yaml"; }
  // The checkpoint that the run was forked from.
  fs::path origin() const { return folder / "forked_from.txt"; }
  // The marks of the launch whose --overwrite emptied the folder.
  fs::path overwriter() const { return folder / "overwritten_by.txt"; }
  // Written last, so it marks a finished run.
  fs::path summary() const { return folder / "summary.txt"; }

  // `name` is such as "student", "student.best" or "student.ema".
  fs::path weights_of(const std::string& name) const { return weights() / (name + ".safetensors"); }

  bool is_finished() const { return fs::exists(summary()) && fs::exists(weights()); }

  std::vector<fs::path> files() const {
    return {summary(), metrics(), scores(), log(), config(), origin(), weights_list()};
  }
  std::vector<fs::path> outputs() const {
    std::vector<fs::path> all = files();
    all.insert(all.end(), {checkpoints(), weights()});
    return all;
  }
};

}  // namespace retort
