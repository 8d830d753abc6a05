#include "tests/gpu/fixture.h"
#include "tests/train/methods.h"

namespace retort::testing {
namespace {

class GpuMethods : public Gpu, public ::testing::WithParamInterface<std::string> {
 protected:
  GpuMethods() { configure(kIntricateMethods.at(GetParam()) + "deterministic: true"); }
};

TEST_P(GpuMethods, CaptureChangesNoBit) {
  succeeds("--output eager --set cuda_graph=false");
  EXPECT_THAT(succeeds(), HasSubstr("the step is captured"));
  expect_same_run("eager", "run");
}

// A GPU draws other random numbers than a CPU.
class GpuMethodsWithoutDraws : public GpuMethods {};

TEST_P(GpuMethodsWithoutDraws, GiveTheCpusWeights) {
  succeeds("--output cpu --set device=cpu");
  succeeds();
  expect_weights_close_to("cpu");
}

std::string method_name(const ::testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Each, GpuMethods,
                         ::testing::ValuesIn(kIntricateMethods | std::views::keys | std::ranges::to<Words>()),
                         method_name);
INSTANTIATE_TEST_SUITE_P(Each, GpuMethodsWithoutDraws,
                         ::testing::Values("dot", "mean_teacher", "quantile", "sskd"), method_name);

}  // namespace
}  // namespace retort::testing
