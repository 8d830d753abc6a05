#pragma once

#include <c10/core/Device.h>

#include <string>

#include "distributed/placement.h"

namespace retort {

// "auto", "cpu" or "cuda". Each process of a machine gets a GPU of its own, which becomes its current one.
// Asking for a device that is not there is a Mistake.
c10::Device choose_device(const std::string& name, const Placement& placement);

bool has_bf16(c10::Device device);

// Lets cuDNN time its algorithms and take the fastest, or else keeps to those that give the same bits every
// time.
void tune_gpu(bool deterministic);

}  // namespace retort
