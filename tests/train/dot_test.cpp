#include "tests/train/by_hand.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class Dot : public InProcess {
 protected:
  // Each step has all the samples.
  Dot() {
    configure(R"(models:
  teacher: {type: mlp, hidden: [12], weights: teacher.safetensors}
  student: {type: mlp, hidden: [6], weights: student.safetensors}
stages:
  - name: distil
    epochs: 4
    train: {batch_size: 50}
    losses: {labels: {weight: 0.3}, soft: {type: mse, input: student, target: teacher, weight: 0.2}}
    optimizer: {type: dot, distillation: [soft], lr: 0.5, momentum: 0.6, delta: 0.3, weight_decay: 0.01}
)");
  }

  // The paper's update, after both gradients are scaled by what clips their sum.
  NamedTensors by_hand(double max_norm = std::numeric_limits<double>::infinity()) const {
    const NamedTensors samples = read_safetensors("train.safetensors");
    const at::Tensor& images = samples.at("inputs");
    NamedTensors mlp = student;
    std::map<std::string, std::pair<at::Tensor, at::Tensor>> velocities;
    for (int step = 0; step < 4; ++step) {
      const NamedTensors task = gradients_at(mlp, [&](const NamedTensors& model) {
        return 0.3 * at::cross_entropy_loss(mlp_scores(model, images), samples.at("labels"));
      });
      const NamedTensors soft = gradients_at(mlp, [&](const NamedTensors& model) {
        return 0.2 * at::mse_loss(mlp_scores(model, images), mlp_scores(teacher, images));
      });
      double squares = 0;
      for (const auto& [name, gradient] : task) {
        squares += (gradient + soft.at(name)).square().sum().item<double>();
      }
      const double scale = std::min(1.0, max_norm / std::sqrt(squares));
      for (auto& [name, tensor] : mlp) {
        auto& [slow, fast] = velocities.try_emplace(name, tensor * 0, tensor * 0).first->second;
        slow = 0.3 * slow + scale * task.at(name) + 0.01 * tensor;
        fast = 0.9 * fast + scale * soft.at(name);
        tensor = tensor - 0.5 * (slow + fast);
      }
    }
    return mlp;
  }

  NamedTensors teacher = write_mlp("teacher.safetensors", 12);
  NamedTensors student = write_mlp("student.safetensors", 6);
};

TEST_F(Dot, KeepsAMomentumForEachKindOfLossHoweverAStepIsSplit) {
  const std::string halves = " --set stages.distil.train.batch_size=25";
  succeeds("--output one");
  succeeds("--output accumulated --set stages.distil.grad_accum_step=2" + halves);
  Ranks::launch(2, "--output two" + halves);
  for (const char* run : {"one", "accumulated", "two"}) {
    EXPECT_THAT(differing(weights("student", run), by_hand(), "", 1e-5), IsEmpty()) << run;
  }
}

TEST_F(Dot, ClipsAndUnscalesBothParts) {
  const std::string line = "--overwrite --set stages.distil.max_grad_norm=0.1";
  ASSERT_THAT(differing(by_hand(0.1), by_hand(), "", 1e-2), Not(IsEmpty()));
  succeeds(line);
  EXPECT_THAT(differing(weights(), by_hand(0.1), "", 1e-5), IsEmpty());
  succeeds(line + " --set amp=fp16");
  EXPECT_THAT(differing(weights(), by_hand(0.1), "", 1e-3), IsEmpty());
}

// Only the hint reaches the adaptation, and only the labels the last layers.
TEST_F(Dot, IsSgdWithoutADelta) {
  configure(R"(stages:
  - name: distil
    models: {student: {adaptations: {wide: {type: conv_reg, input: features.0, like: teacher.features.0, kernel_size: 1}}}}
    losses: {soft: {type: mse, input: student.wide, target: teacher.features.0}}
)");
  succeeds("--output sgd");
  succeeds(
      "--set stages.distil.optimizer="
      "{type:\tdot,distillation:\t[soft],delta:\t0,lr:\t0.05,momentum:\t0.9,weight_decay:\t1e-3}");
  Ranks::expect_close_runs("sgd");
}

TEST_F(Dot, RefusesALossThatTheStageLacks) {
  EXPECT_THAT(refused("--set stages.distil.optimizer.distillation=[sotf]"),
              AllOf(HasSubstr("'sotf'"), HasSubstr("'soft'")));
}

}  // namespace
}  // namespace retort::testing
