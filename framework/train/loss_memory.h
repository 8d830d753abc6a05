#pragma once

#include "train/step_loader.h"

namespace retort {

// Gathers what losses with a memory note in a step, so that all the processes remember the same, and only
// from steps that were applied.
class LossMemory {
 public:
  LossMemory(const Stage& stage, const Objective& objective)
      : stage_(stage), objective_(objective), sheets_(objective.size()) {}

  void begin_step() const;
  // `outputs` are those of the objective's graph.
  void note(const Pass& pass, const Tensors& outputs);
  void commit() const;

 private:
  const Stage& stage_;
  const Objective& objective_;
  // By pair, once it has made notes: [pass, sample, 1 + a note]. The first number says whether a row is
  // filled. A captured step writes to the same tensors.
  Tensors sheets_;
};

}  // namespace retort
