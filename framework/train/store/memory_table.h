#pragma once

#include "distributed/process_group.h"
#include "train/store/row_table.h"

namespace retort {

// A table in memory that ends with the run. The processes of one machine share it, so that a row that one
// computes serves them all. All of the group must call this.
std::unique_ptr<RowTable> make_memory_table(const ProcessGroup& group, uint64_t identity, int64_t width,
                                            int64_t max_bytes);

}  // namespace retort
