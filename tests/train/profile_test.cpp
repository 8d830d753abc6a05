#include <thread>

#include "core/profile.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

using ::testing::ContainsRegex;

void take_milliseconds(int count) { std::this_thread::sleep_for(std::chrono::milliseconds(count)); }

TEST(Profile, ChargesTimeToTheInnermostPhaseAndWaitsAtEachBorder) {
  int waits = 0;
  Profile profile([&] { ++waits; });
  const auto start = std::chrono::steady_clock::now();
  profile.measure([] {
    const Timed data(Phase::kData);
    take_milliseconds(5);
    const Timed teacher(Phase::kTeacher);
    take_milliseconds(30);
    std::jthread([] { const Timed elsewhere(Phase::kUpdate); }).join();
  });
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const Timed afterwards(Phase::kUpdate);
  EXPECT_FALSE(is_profiling());
  EXPECT_EQ(waits, 6);
  EXPECT_GE(profile.seconds(Phase::kData), 0.005);
  EXPECT_GE(profile.seconds(Phase::kTeacher), 0.030);
  EXPECT_LE(profile.seconds(Phase::kData) + profile.seconds(Phase::kTeacher), elapsed.count());
  EXPECT_EQ(profile.seconds(Phase::kUpdate), 0);
}

class Profiling : public InProcess {};

TEST_F(Profiling, PrintsATableForEachStageAndChangesNoResult) {
  configure(kTwoStages);
  EXPECT_THAT(train("--output plain").out, Not(HasSubstr("ms/step")));
  const Ending ending = train("--profile");
  EXPECT_THAT(ending.out, AllOf(HasSubstr("stage distil: 7 steps"), HasSubstr("stage second: 14 steps")));
  for (const std::string phase : {"data", "forward", "backward", "update"}) {
    EXPECT_THAT(ending.out, ContainsRegex("\n" + phase + " +[0-9.]*[1-9][0-9.]* +[0-9.]+%"));
  }
  EXPECT_THAT(read_file("run/train.log"), HasSubstr("ms/step"));
  expect_same_run("plain", "run");
}

}  // namespace
}  // namespace retort::testing
