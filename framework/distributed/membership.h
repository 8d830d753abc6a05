#pragma once

#include <exception>
#include <functional>

#include "distributed/process_group.h"

namespace retort {

// Joins the launch that this process belongs to, if any, and returns the status that `work` gives. In a
// launch, only rank 0 logs, and an error in any process is shown with its rank and ends them all.
int run_as_member(const std::function<int(const ProcessGroup&)>& work);

}  // namespace retort
