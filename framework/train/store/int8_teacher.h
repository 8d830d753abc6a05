#pragma once

#include "train/stage.h"

namespace retort {

// Refuses a part that cannot run in int8 here.
void check_int8(const TeacherPart& part, const Stage& stage);

// The part's graph in int8, calibrated on training samples that no seed changes. It logs how close that comes
// to the exact teacher on others.
Graph make_int8_teacher(const TeacherPart& part, const Stage& stage);

}  // namespace retort
