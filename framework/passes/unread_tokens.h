#pragma once

#include "nn/graph.h"

namespace retort {

// Where only a sequence's first tokens are read, as by a classifier, the layers before that treat each token
// by itself compute no others.
Graph skip_unread_tokens(const Graph& graph);

}  // namespace retort
