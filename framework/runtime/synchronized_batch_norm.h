#pragma once

#include "distributed/process_group.h"
#include "nn/graph.h"

namespace retort {

// Makes each BatchNorm that trains take its statistics from the batches of all the group's processes.
Graph synchronize_batch_norms(Graph graph, const ProcessGroup& group);

}  // namespace retort
