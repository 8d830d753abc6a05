#pragma once

#include "tests/support/lab.h"
#include "tools/cli/commands.h"

namespace retort::testing {

using ::testing::Contains;
using ::testing::Each;
using ::testing::IsEmpty;
using ::testing::SizeIs;

// Runs the commands in this process, which saves loading LibTorch for each.
class InProcess : public Lab {
 protected:
  InProcess() : Lab(cli::run_retort) {}

  // Trains `exp.yaml` as the teacher's own architecture, and leaves its weights in `teacher.safetensors`.
  void make_teacher() const {
    succeeds("--output teaching --set models.student.channels=[6,8] --set stages.distil.losses.soft=null");
    fs::copy("teaching/weights/student.safetensors", "teacher.safetensors");
  }

  Json evaluate(const std::string& line) const {
    const Ending ending = retort("eval --json " + line);
    EXPECT_EQ(ending.status, 0) << ending.err;
    return Json::parse(ending.out);
  }
};

// Turns base.yaml's stage into a hint stage through an adaptation, and adds a second.
inline constexpr const char* kTwoStages = R"(stages:
  - name: distil
    epochs: 1
    models:
      student:
        sequential: [features.0, +regressor]
        adaptations: {regressor: {type: conv_reg, out_channels: 6, kernel_size: 1}}
    losses: {labels: null, soft: {type: mse, input: student.regressor, target: teacher.features.0}}
  - name: second
    epochs: 2
    losses:
      labels: {type: cross_entropy, input: student}
      soft: {type: kd, input: student, target: teacher}
    optimizer: {type: adam, lr: 0.01}
    scheduler: {type: cosine, interval: step}
)";

}  // namespace retort::testing
