#include "tests/end_to_end/shipped.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class ShippedMethods : public ShippedConfigs {
 protected:
  ShippedMethods() : ShippedConfigs(cli::run_retort) {
    write_fashion_mnist();
    for (const std::string& name : configs_where(is_method) | std::views::filter(is_teacher)) {
      succeeds(shrunk(name) + " --output " + tree_of_config(name).text_of("output"));
    }
  }

  using Trainer = std::function<std::string(const std::string& line)>;

  // Leaves the unbroken run in the folder `run`.
  static void expect_run_and_resume(const std::string& shrinking, const Trainer& trainer) {
    const std::string line = shrinking + " --set checkpoint={every_steps:\t2,keep_last:\t100}";
    fs::remove_all("run");
    EXPECT_THAT(trainer(line), Not(HasSubstr("warning")));
    ASSERT_TRUE(fs::exists("run/summary.txt"));
    const int64_t stages = checkpoint_steps().back() / kStepsInStage;
    const int64_t middle = stages / 2 * kStepsInStage + 2;
    copy_as_of(middle, "run", "resumed");
    EXPECT_THAT(trainer(line + " --output resumed"),
                AllOf(HasSubstr(fmt::format("at step {},", middle)), Not(HasSubstr("warning"))));
    ASSERT_TRUE(fs::exists("resumed/summary.txt"));
    expect_same_run("run", "resumed");
  }
};

// Only the first rank is saved, so a second one that disagreed would not resume to the same bits.
TEST_F(ShippedMethods, EachTrainsAndResumesOnOneRankAndOnTwo) {
  const Words names = configs_where(is_method);
  ASSERT_THAT(names,
              ::testing::IsSupersetOf({"fashion_mnist/methods/crd.yaml", "fashion_mnist/rotated/gift.yaml"}));
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    expect_run_and_resume(shrunk(name), [&](const std::string& line) { return succeeds(line); });
    expect_run_and_resume(shrunk(name, 2), [](const std::string& line) { return Ranks::launch(2, line); });
  }
}

TEST_F(ShippedMethods, EachStaysFiniteInReducedPrecision) {
  for (const std::string& name : configs_where(is_method)) {
    for (const char* amp : {"bf16", "fp16"}) {
      SCOPED_TRACE(fmt::format("{} in {}", name, amp));
      const std::string line = std::string(" --overwrite --set amp=") + amp;
      std::string log = succeeds(shrunk(name) + line);
      if (log.contains("before its loss scale fitted")) {  // A large gradient takes more halvings.
        log = succeeds(shrunk(name, /*processes=*/1, /*steps=*/16) + line);
      }
      EXPECT_THAT(log, Not(HasSubstr("warning")));
      for (const Json& step : records("train")) {
        EXPECT_TRUE(step["loss"].is_number()) << step;
      }
    }
  }
}

TEST_F(ShippedMethods, SizesTakenFromTheTeacherAreRecordedForOtherCommands) {
  struct Case {
    std::string method;
    std::string adaptation;
  };
  for (const auto& [method, adaptation] :
       {Case{"hnd", "decoder"}, Case{"ft", "translator"}, Case{"sskd", "projection"}}) {
    SCOPED_TRACE(method);
    succeeds(shrunk(fmt::format("fashion_mnist/methods/{}.yaml", method)) + " --overwrite");
    const auto output_of = [&](const std::string& line) {
      const Ending ending = retort(line);
      EXPECT_EQ(ending.status, 0) << line << "\n" << ending.err;
      return ending.out;
    };
    const auto expect_tested_loss = [&](const std::string& options) {
      const Json score = Json::parse(output_of("eval --json --dataset test " + options), nullptr, false);
      ASSERT_TRUE(score.contains("loss")) << options;
      EXPECT_NEAR(score["loss"], records("test").back()["loss"], 1e-4) << options;
    };
    EXPECT_THAT(output_of("inspect --run run --model student --stage distil"), HasSubstr(adaptation));
    expect_tested_loss("--run run --model student");
    expect_tested_loss("--run run --model student --stage distil");
    output_of("export --run run --model student --stage distil --to exported --overwrite");
    expect_tested_loss("--run exported");
    if (method == "hnd") {
      // A ResNet-20's second group of layers has 32 channels.
      const ConfigNode config = load_config("run/config.yaml");
      const ConfigNode& student = *config.find("stages")->children[0].find("models")->find("student");
      EXPECT_EQ(student.find("adaptations")->find("decoder")->text_of("out_channels"), "32");
    }
  }
}

}  // namespace
}  // namespace retort::testing
