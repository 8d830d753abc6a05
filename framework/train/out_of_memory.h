#pragma once

#include "train/stage.h"

namespace retort {

// If that is the error, throws a Failure with settings that make the same steps in less memory.
void explain_if_out_of_memory(const c10::Error& error, const Stage& stage);

}  // namespace retort
