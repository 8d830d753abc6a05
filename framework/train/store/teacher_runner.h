#pragma once

#include "runtime/program.h"
#include "train/stage.h"
#include "train/store/disk_table.h"
#include "train/store/row_format.h"

namespace retort {

// Runs a teacher on rows of bytes on the host, and gives its outputs as such rows.
class TeacherRunner {
 public:
  // The teacher's weights must be in place.
  TeacherRunner(const TeacherPart& part, const Stage& stage);

  int64_t output_width() const { return outputs_.width(); }
  TableLabel label() const;

  at::Tensor rows_from(const Batch& batch) const;
  at::Tensor run(const at::Tensor& input_rows);
  void add_to(Batch& batch, const at::Tensor& output_rows) const;

  // Kernels round differently at other sizes, so a sample's bits stay the same only in batches of one size.
  // It is 1 if they even depend on the place in a batch.
  int64_t fixed_batch_size();

 private:
  Batch named_inputs(const Tensors& inputs) const;
  Tensors trial_inputs(int64_t samples) const;
  Tensors in_stored_form(Tensors outputs) const;

  const TeacherPart& part_;
  const Execution& execution_;
  // The stage's own, since a larger one may not fit.
  int64_t batch_size_on_gpu_;
  Graph graph_;
  std::vector<const Node*> input_nodes_;
  // The plain path's outputs for one made-up sample.
  Tensors trial_;
  RowFormat inputs_;
  RowFormat outputs_;
  // Both wait for the first miss.
  std::optional<Program> program_;
  std::optional<int64_t> batch_size_;
};

}  // namespace retort
