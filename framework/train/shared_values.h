#pragma once

#include "nn/graph.h"

namespace retort {

// A graph cut so that its parts can run one at a time, with nothing computed twice.
struct CutGraph {
  // What several parts need. It has no nodes if there is nothing such.
  Graph shared;
  // The batch entries under which the parts read its outputs.
  std::vector<std::string> entries;
  std::vector<Graph> parts;
};

// Each part is given by its outputs. What several need must take no gradient.
CutGraph cut_out_shared_values(const Graph& graph, const std::vector<std::vector<ValueId>>& parts);

}  // namespace retort
