#include <ATen/ATen.h>

#include "tests/optim/toy.h"

namespace retort::testing {
namespace {

constexpr const char* kDot = "{type: dot, distillation: [soft], lr: 0.1, weight_decay: 0.05}";

// Only the task reaches `bn.weight`, and only distillation `fc.weight`.
at::Tensor task_gradient(const std::string& name, const at::Tensor& weight, int64_t step) {
  return name == "fc.weight" ? at::Tensor() : wave(weight.sizes(), 3 * step + 1);
}

at::Tensor distillation_gradient(const std::string& name, const at::Tensor& weight, int64_t step) {
  return name == "bn.weight" ? at::Tensor() : wave(weight.sizes(), 5 * step + 2) / 2;
}

// The published algorithm for one tensor, in float64.
struct PublishedDot {
  void step(const at::Tensor& task, const at::Tensor& distillation, double momentum, double delta) {
    const at::Tensor decay = 0.05 * weight;
    if (task.defined() && distillation.defined()) {
      velocity = (momentum - delta) * velocity + task + decay;
      distillation_velocity = (momentum + delta) * distillation_velocity + distillation;
    } else {
      velocity = momentum * velocity + (task.defined() ? task : distillation) + decay;
    }
    weight = weight - 0.1 * (velocity + distillation_velocity);
  }

  at::Tensor weight;
  at::Tensor velocity = at::zeros_like(weight);
  at::Tensor distillation_velocity = at::zeros_like(weight);
};

at::Tensor published_weights(int64_t steps, double momentum = 0.9, double delta = 0.075) {
  const Toy toy;
  std::vector<at::Tensor> weights;
  for (const TrainableTensor& entry : toy.trainable) {
    PublishedDot dot{entry.tensor.detach().to(at::kDouble)};
    for (int64_t step = 0; step < steps; ++step) {
      dot.step(task_gradient(entry.name, dot.weight, step),
               distillation_gradient(entry.name, dot.weight, step), momentum, delta);
    }
    weights.push_back(dot.weight.flatten());
  }
  return at::cat(weights);
}

void give_gradients(OptimizerSet& set, int64_t step, double scale = 1) {
  for (ParameterGroup& group : set.groups()) {
    for (OptimizedTensor& tensor : group.tensors()) {
      const at::Tensor task = task_gradient(tensor.name, tensor.value, step);
      const at::Tensor distillation = distillation_gradient(tensor.name, tensor.value, step);
      if (task.defined() && distillation.defined()) {
        tensor.value.mutable_grad() = (task + distillation) * scale;
        tensor.gradient_part = at::empty_like(tensor.value).copy_(distillation * scale);
      } else {
        tensor.value.mutable_grad() = (task.defined() ? task : distillation) * scale;
      }
    }
  }
}

void train(OptimizerSet& set, int64_t first, int64_t end, double loss_scale = 1) {
  for (int64_t step = first; step < end; ++step) {
    give_gradients(set, step, loss_scale);
    EXPECT_TRUE(take_step(set, std::nullopt, loss_scale));
  }
}

TEST(Dot, FollowsThePublishedAlgorithmAtAnyLossScale) {
  for (const double loss_scale : {1, 1024}) {
    const Toy toy;
    OptimizerSet set = toy.optimizers(kDot);
    train(set, 0, 4, loss_scale);
    EXPECT_TRUE(is_close(toy.weights(), published_weights(4), 2e-6));
    toy.use_channels_last();
    train(set, 4, 8, loss_scale);
    EXPECT_TRUE(is_close(toy.weights(), published_weights(8), 2e-6));
  }
}

TEST(Dot, TakesItsMomentumAndDelta) {
  const Toy toy;
  OptimizerSet set = toy.optimizers(
      "{type: dot, distillation: [soft], lr: 0.1, weight_decay: 0.05, momentum: 0.6, delta: -0.2}");
  train(set, 0, 8);
  EXPECT_TRUE(is_close(toy.weights(), published_weights(8, 0.6, -0.2), 2e-6));
}

TEST(Dot, IsSgdWithoutADelta) {
  const auto weights_after = [](const std::string& keys) {
    const Toy toy;
    OptimizerSet set =
        toy.optimizers("{lr: 0.1, momentum: 0.9, weight_decay: 0.05, maximize: true, " + keys + "}");
    train(set, 0, 8);
    return toy.weights();
  };
  EXPECT_TRUE(
      is_close(weights_after("type: dot, distillation: [soft], delta: 0"), weights_after("type: sgd"), 2e-6));
}

TEST(Dot, ClipsBothPartsByTheNormOfTheirSum) {
  const Toy clipped;
  const Toy scaled;
  OptimizerSet clipping = clipped.optimizers(kDot);
  OptimizerSet plain = scaled.optimizers(kDot);
  for (int64_t step = 0; step < 4; ++step) {
    give_gradients(clipping, step);
    double squares = 0;
    for (const TrainableTensor& entry : clipped.trainable) {
      squares += entry.tensor.grad().square().sum().item<double>();
    }
    give_gradients(plain, step, 0.5 / std::sqrt(squares));
    take_step(clipping, 0.5);
    take_step(plain);
  }
  EXPECT_TRUE(is_close(clipped.weights(), scaled.weights(), 2e-6));
}

TEST(Dot, GoesOnUnchangedAfterASkippedStepAndFromItsState) {
  const Toy toy;
  OptimizerSet set = toy.optimizers(kDot);
  train(set, 0, 3);
  give_gradients(set, 3, std::numeric_limits<double>::infinity());
  EXPECT_FALSE(take_step(set));
  OptimizerSet resumed = toy.optimizers(kDot);
  resumed.restore(cloned(set.state()));
  train(resumed, 3, 7);
  EXPECT_TRUE(is_close(toy.weights(), published_weights(7), 2e-6));
}

TEST(Dot, RefusesWhatWouldNotTrain) {
  const auto refusal = [](const std::string& yaml) { return mistake_from([&] { Toy().optimizers(yaml); }); };
  EXPECT_THAT(refusal("{type: dot}"), HasSubstr("name the distillation losses"));
  EXPECT_THAT(refusal("{type: dot, distillation: [soft], delta: 0.1}"), HasSubstr("below 1"));
}

}  // namespace
}  // namespace retort::testing
