#include "tests/train/by_hand.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class MeanTeacher : public InProcess {
 protected:
  // Each step has all the samples.
  MeanTeacher() {
    configure(R"(models: {teacher: {channels: [4, 8], weights: null}}
stages:
  - name: distil
    epochs: 4
    train: {batch_size: 50}
    models: {teacher: {average_of: {model: student, decay: 0.22, warmup: false}}}
    losses: {watched: {type: cross_entropy, input: teacher, weight: 0}}
)");
  }

  static at::Tensor convnet_scores(const NamedTensors& model, at::Tensor values) {
    for (const std::string block : {"features.0.", "features.1."}) {
      values = at::conv2d(values, model.at(block + "conv.weight"), {}, 1, 1);
      values = at::batch_norm(values, model.at(block + "bn.weight"), model.at(block + "bn.bias"),
                              model.at(block + "bn.running_mean"), model.at(block + "bn.running_var"), false,
                              0, 1e-5, false);
      values = at::max_pool2d(values.relu(), 2);
    }
    return linear_layer(model, "fc", values.flatten(1));
  }

  static void expect_average(const std::vector<double>& decays) {
    const NamedTensors samples = read_safetensors("train.safetensors");
    NamedTensors average = saved(0);
    for (const auto& [done, decay] : std::views::enumerate(decays)) {
      const at::Tensor scores = convnet_scores(average, samples.at("inputs"));
      EXPECT_NEAR(records("train").at(done)["losses"]["watched"],
                  at::cross_entropy_loss(scores, samples.at("labels")).item<double>(), 1e-5);
      for (const auto& [name, live] : saved(done + 1)) {
        average[name] = live.is_floating_point() ? decay * average[name] + (1 - decay) * live : live;
      }
      EXPECT_THAT(differing(saved(done + 1, "model.teacher"), average, "", 1e-6), IsEmpty()) << done;
    }
  }
};

TEST_F(MeanTeacher, IsTheStudentsAverageAndEachStepsLossSeesIt) {
  for (const std::string line : {"optimize=true", "optimize=false", "teacher_store.path=store"}) {
    SCOPED_TRACE(line);
    succeeds("--overwrite --set " + line);
    expect_average({0.22, 0.22, 0.22, 0.22});
  }
}

TEST_F(MeanTeacher, WarmsUpAcrossAResume) {
  const std::string line = "--set stages.distil.models.teacher.average_of.warmup=true";
  succeeds("--output whole " + line);
  copy_as_of(1, "whole", "run");
  succeeds(line);
  expect_average({1.0 / 10, 2.0 / 11, 0.22, 0.22});
}

TEST_F(MeanTeacher, IsTheSameOnEveryProcess) {
  const std::string line = " --set stages.distil.train.batch_size=25 --set processes=2";
  succeeds("--output one" + line);
  Ranks::launch(2, line);
  Ranks::expect_close_runs("one");
  expect_average({0.22, 0.22, 0.22, 0.22});
}

TEST_F(MeanTeacher, NeedsAModelThatTrainsAndDoesNotTrainItself) {
  const std::string settings = "--set stages.distil.models.teacher.";
  EXPECT_THAT(refused(settings + "requires_grad=true"), HasSubstr("takes all its weights from its model"));
  EXPECT_THAT(refused(settings + "average_of.model=idle --set models.idle={type:\tconvnet,channels:\t[4,8]}"),
              HasSubstr("idle does not train"));
}

}  // namespace
}  // namespace retort::testing
