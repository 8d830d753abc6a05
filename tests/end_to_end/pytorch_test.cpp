#include "tests/support/lab.h"
#include "tools/cli/commands.h"
#include "train/trainer.h"
#include "weights/loading.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using AgainstPyTorch = Lab;

// make_two_stage.py is this experiment as a PyTorch loop.
constexpr const char* kExperiment = R"(log_every: 1
datasets: {train: {type: tensors, path: train.safetensors}}
models:
  teacher: {type: convnet, channels: [8, 8], weights: {path: reference.safetensors, prefix: teacher}}
  student: {type: convnet, channels: [4, 6], weights: {path: reference.safetensors, prefix: student}}
stages:
  - name: hint
    epochs: 2
    train: {dataset: train, batch_size: 8, shuffle: false}
    models:
      student:
        sequential: [features.0, +regressor]
        adaptations: {regressor: {type: conv_reg, out_channels: 8, kernel_size: 1, bias: false}}
    losses: {hint: {type: mse, input: student.regressor, target: teacher.features.0}}
    optimizer: {type: adam, lr: 1e-2}
  - name: distil
    epochs: 4
    grad_accum_step: 2
    max_grad_norm: 1
    models: {student: {frozen_modules: [features.0.conv, features.0.bn]}}
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.3, label_smoothing: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.7}
    optimizer:
      type: sgd
      lr: 0.05
      momentum: 0.9
      weight_decay: 5e-2
      module_wise_params: [{module: student.fc, lr: 0.1, weight_decay: 0}]
    scheduler: {type: multi_step, milestones: [2, 3], gamma: 0.5}
)";

TEST_F(AgainstPyTorch, TwoStagesEndWithItsWeights) {
  fs::copy(RETORT_SOURCE_DIR "/tests/reference/two_stage.safetensors", "reference.safetensors");
  const NamedTensors reference = read_safetensors("reference.safetensors");
  write_samples("train.safetensors", strip_prefix(reference, "data"));
  folder.write("exp.yaml", kExperiment);
  cli::register_built_ins();
  for (const std::string optimize : {"true", "false"}) {
    // No config sets an adaptation's first weights, so they go into the run's first checkpoint.
    Experiment experiment = assemble_experiment(load_config("exp.yaml", {"optimize=" + optimize}));
    copy_tensors(strip_prefix(reference, "adaptations"),
                 state_of(*find_model(experiment.models, "student")->adaptations));
    write_checkpoint(fs::path(optimize) / "checkpoints", Trainer(experiment).snapshot());

    const Ending ending =
        Process(train_command(fmt::format("--output {0} --set optimize={0}", optimize))).wait();
    ASSERT_EQ(ending.status, 0) << ending.err;
    EXPECT_EQ(differing(weights("student", optimize), strip_prefix(reference, "trained"), "", 1e-5), Words{});
    std::vector<double> losses;
    std::ranges::transform(records("train", optimize), std::back_inserter(losses),
                           [](const Json& step) { return step["loss"].get<double>(); });
    EXPECT_TRUE(is_close(at::tensor(losses).to(at::kFloat), reference.at("losses")));
  }
}

}  // namespace
}  // namespace retort::testing
