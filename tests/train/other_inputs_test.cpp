#include "tests/train/by_hand.h"
#include "tests/train/reruns.h"

namespace retort::testing {
namespace {

class OtherInputs : public InProcess {
 protected:
  void configure_stage(const std::string& keys) const {
    configure(R"(checkpoint: {every_steps: 1}
datasets: {wild: {type: tensors, path: wild.safetensors}}
models:
  teacher: {type: mlp, hidden: [6], weights: teacher.safetensors}
  student: {type: mlp, hidden: [6], weights: student.safetensors}
stages:
  - name: distil
    optimizer: {momentum: 0, weight_decay: 0}
)" + keys);
  }

  static at::Tensor write_unlabelled(int64_t count) {
    at::Tensor images = at::randn({count, 1, 8, 8}, RandomKey(7).generator());
    write_samples("wild.safetensors", {{"inputs", images}});
    return images;
  }

  static double mean_of(const std::string& term) {
    const std::vector<Json> steps = records("train");
    double sum = 0;
    for (const Json& step : steps) {
      sum += step["losses"][term].get<double>();
    }
    return sum / static_cast<double>(steps.size());
  }

  // Takes a step of plain SGD by hand, which the run must have taken too.
  void expect_step(int64_t step, const std::function<at::Tensor(const NamedTensors&)>& loss_of) {
    EXPECT_NEAR(records("train").at(step - 1)["loss"], loss_of(student).item<double>(), 1e-5) << step;
    for (const auto& [name, gradient] : gradients_at(student, loss_of)) {
      student[name] = student[name] - 0.05 * gradient;
    }
    EXPECT_THAT(differing(saved(step), student, "", 1e-6), IsEmpty()) << step;
  }

  NamedTensors teacher = write_mlp("teacher.safetensors", 6);
  NamedTensors student = write_mlp("student.safetensors", 6);
  at::Tensor images = read_safetensors("train.safetensors").at("inputs");
  at::Tensor labels = read_safetensors("train.safetensors").at("labels");
};

constexpr const char* kBothSets = R"(    epochs: 1
    train: {unlabelled: wild, batch_size: 10}
    losses: {soft: {type: mse, input: student(unlabelled), target: teacher(unlabelled)}}
)";

TEST_F(OtherInputs, AnEpochDrawsAllOfTheLabelledAndTheUnlabelledSetAlike) {
  configure_stage(kBothSets);
  for (const int64_t count : {25, 50, 100}) {
    const at::Tensor wild = write_unlabelled(count);
    succeeds("--overwrite --set stages.distil.optimizer.lr=0");
    EXPECT_THAT(records("train"), SizeIs(std::max<int64_t>(count, 50) / 10));
    EXPECT_NEAR(mean_of("labels"), at::cross_entropy_loss(mlp_scores(student, images), labels).item<double>(),
                1e-5);
    EXPECT_NEAR(mean_of("soft"),
                at::mse_loss(mlp_scores(student, wild), mlp_scores(teacher, wild)).item<double>(), 1e-5);
  }
}

TEST_F(OtherInputs, UnlabelledSamplesDoNotDependOnTheProcesses) {
  write_unlabelled(71);
  configure_stage(kBothSets);
  const std::string line = " --set stages.distil.epochs=2 --set datasets.wild.transforms=[horizontal_flip]";
  succeeds("--output one" + line);
  Ranks::launch(2, "--set stages.distil.train.batch_size=5" + line);
  Ranks::expect_close_runs("one");
}

TEST_F(OtherInputs, RowsOfDifferentSamplesAreNeverPaired) {
  write_unlabelled(50);
  configure_stage(std::string(kBothSets) + "    inputs: {turned: rotations}");
  for (const auto& [change, message] : std::map<std::string, std::string>{
           {"losses.soft.target=teacher", "a row for each of 'unlabelled'"},
           {"losses.soft.target=teacher(turned)", "the target for each of 'turned'"},
           {"losses.labels.input=student(unlabelled)", "the target for each of the dataset's samples"},
           {"losses.soft.input=student(unlabeled)", "no input 'unlabeled'"},
           {"train.unlabelled=null", "no unlabelled data"},
           {"train.unlabelled=wilde", "no dataset 'wilde'"}}) {
    EXPECT_THAT(refused("--set stages.distil." + change), HasSubstr(message));
  }
}

TEST_F(OtherInputs, RotationsTrainOnFourTurnsOfWhichOneHasTheLabel) {
  configure_stage(R"(    epochs: 1
    train: {batch_size: 50}
    inputs: {turned: rotations}
    models: {student: {adaptations: {upright: {type: upright, input: student(turned)}}}}
    losses:
      labels: {input: student.upright}
      soft: {type: mse, input: student(turned), target: teacher(turned)}
)");
  succeeds();
  const at::Tensor quarter = images.transpose(2, 3).flip(2);
  const at::Tensor turned = at::cat({images, quarter, images.flip({2, 3}), quarter.flip({2, 3})});
  expect_step(1, [&](const NamedTensors& mlp) {
    return at::cross_entropy_loss(mlp_scores(mlp, images), labels) +
           at::mse_loss(mlp_scores(mlp, turned), mlp_scores(teacher, turned));
  });
}

// Has four unlabelled samples, of which the teacher takes one for each class.
class Interpolation : public OtherInputs {
 protected:
  Interpolation() {
    teacher["hidden.0.linear.weight"] = at::eye(6, 4).mm(at::linalg_pinv(wild.flatten(1)).t());
    teacher["hidden.0.linear.bias"] = at::full({6}, 0.1);
    teacher["fc.weight"] = at::eye(6).index({sample_of_class}) + teacher["fc.weight"] / 10;
    teacher["fc.bias"] = at::zeros({4});
    write_samples("teacher.safetensors", teacher);
    configure_stage(R"(    epochs: 3
    train: {unlabelled: wild, batch_size: 50}
    inputs: {mixed: {type: interpolation, layer: hidden.0, share: {type: linear, from: 0.2, to: 0.8, steps: 2}}}
    losses: {labels: null, soft: {type: mse, input: student(mixed), target: teacher(mixed)}}
)");
  }

  at::Tensor wild = write_unlabelled(4);
  at::Tensor sample_of_class = at::tensor({2, 0, 3, 1}, at::kLong);
  at::Tensor partners = wild.index({sample_of_class.index({labels})});
};

TEST_F(Interpolation, MixesFeaturesOfOneClassOnAScheduleAndRunsBothModelsOn) {
  succeeds();
  for (const auto& [step, share] : {std::pair{1, 0.2}, {2, 0.5}, {3, 0.8}}) {
    expect_step(step, [&, lambda = share](const NamedTensors& mlp) {
      const at::Tensor mixed =
          (1 - lambda) * mlp_features(mlp, images) + lambda * mlp_features(teacher, partners);
      return at::mse_loss(linear_layer(mlp, "fc", mixed), linear_layer(teacher, "fc", mixed).detach());
    });
  }
}

TEST_F(Interpolation, MixesTheImagesIfNoLayerIsNamed) {
  succeeds("--set stages.distil.inputs.mixed.layer=null");
  const at::Tensor mixed = 0.8 * images + 0.2 * partners;
  expect_step(1, [&](const NamedTensors& mlp) {
    return at::mse_loss(mlp_scores(mlp, mixed), mlp_scores(teacher, mixed));
  });
}

TEST_F(Interpolation, TrainsNoTargetModelWhateverItsName) {
  succeeds("--output named");
  EXPECT_THAT(succeeds("--set models.guide={type:\tmlp,hidden:\t[6],weights:\tteacher.safetensors} "
                       "--set models.teacher=null --set stages.distil.inputs.mixed.target=guide "
                       "--set stages.distil.losses.soft.target=guide(mixed)"),
              HasSubstr("guide is frozen"));
  EXPECT_THAT(differing(weights(), weights("student", "named")), IsEmpty());
}

TEST_F(Interpolation, RefusesALayerThatASkipConnectionBypasses) {
  const std::string resnets =
      "--set models.student={type:\tresnet8,weights:\tnull} "
      "--set models.teacher={type:\tresnet8,weights:\trandom} --set stages.distil.inputs.mixed.layer=";
  EXPECT_THAT(refused(resnets + "layer1.0.conv1"),
              AllOf(HasSubstr("not computed from student.layer1.0.conv1 alone"), HasSubstr("skip")));
  succeeds(resnets + "layer1.0");
}

}  // namespace
}  // namespace retort::testing
