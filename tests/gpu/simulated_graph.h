#pragma once

#include "runtime/gpu_graph.h"

namespace retort::testing {

// A graph for the simulated GPU: a list of its kernels, each with the arguments that it had.
std::unique_ptr<GpuGraph> make_simulated_graph();

// No other thread may use the simulated GPU meanwhile.
bool is_capturing();
void take_down(std::function<void()> kernel);

}  // namespace retort::testing
