#include "core/version.h"
#include "tests/gpu/fixture.h"

namespace retort::testing {
namespace {

class GpuAndOwnModels : public Gpu {
 protected:
  GpuAndOwnModels() { fs::copy(RETORT_SOURCE_DIR "/tests/reference/own_models", "."); }
};

TEST_F(GpuAndOwnModels, AScriptedTeacherRunsAheadOfTheCapturedStep) {
  configure("models: {teacher: {type: torchscript, path: scripted.pt, weights: null}}");
  succeeds("--output host --set device=cpu");
  EXPECT_THAT(succeeds(), HasSubstr("the step is captured"));
  expect_weights_close_to("host");
}

TEST_F(GpuAndOwnModels, AScriptedStudentTrainsUncaptured) {
  configure(R"(models: {student: {type: torchscript, path: scripted.pt}}
stages: [{name: distil, models: {student: {frozen_modules: dropout}}, optimizer: {lr: 0.005}}]
)");
  succeeds("--output host --set device=cpu");
  EXPECT_THAT(succeeds(), Not(HasSubstr("captured")));
  expect_weights_close_to("host");
}

#ifdef __x86_64__
TEST_F(GpuAndOwnModels, APackageForTheCpuIsRefused) {
  if (libtorch_version() < "2.14") {
    GTEST_SKIP() << "the package was compiled by PyTorch 2.14";
  }
  configure("models: {teacher: {type: aot_inductor, path: fixed.pt2, weights: null}}");
  EXPECT_THAT(refused(), HasSubstr("teacher was compiled for the device 'cpu'"));
}
#endif

}  // namespace
}  // namespace retort::testing
