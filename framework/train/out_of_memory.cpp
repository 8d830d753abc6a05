#include "train/out_of_memory.h"

namespace retort {

void explain_if_out_of_memory(const c10::Error& error, const Stage& stage) {
  if (!is_out_of_memory(error)) {
    return;
  }
  const int64_t size = stage.data.batch_size;
  int64_t parts = 2;
  while (parts < size && size % parts != 0) {
    ++parts;
  }
  const std::string advice =
      size == 1
          ? "try `amp: auto`, or smaller inputs or models"
          : fmt::format(
                "`batch_size: {}` with `grad_accum_step: {}` keeps the size of a step; start again with "
                "--overwrite, or in another folder",
                size / parts, stage.data.batches_per_step * parts);
  throw Failure(fmt::format("out of memory in stage '{}', at a batch size of {}\n  {}\n  {}", stage.name,
                            size, advice, message_of(error)));
}

}  // namespace retort
