#include "tests/support/scoped_variable.h"
#include "tests/train/in_process.h"
#include "train/experiment_config.h"
#include "train/rounds.h"
#include "weights/safetensors.h"

namespace retort::testing {
namespace {

using Mistaken = InProcess;

struct Slip {
  std::string second_stage;
  Words expected;
};

TEST_F(Mistaken, LaterStagesAreRefusedBeforeTheFirstStep) {
  const std::string labels = "losses: {a: {type: cross_entropy, input: student}}";
  const std::vector<Slip> slips{
      {labels + ", max_grad_nrom: 1", {"unknown key 'max_grad_nrom'", "'max_grad_norm'"}},
      {labels + ", train: trian", {"no dataset 'trian'", "'train'"}},
      {labels + ", models: {studnet: {}}", {"no model 'studnet'", "'student'"}},
      {labels + ", models: {student: {frozen_modules: [feature]}}", {"no module 'feature'", "'features'"}},
      {labels + ", models: {student: {copy_from: teacher}}",
       {"features.0.conv.weight", "[6, 1, 3, 3]", "[4, 1, 3, 3]"}},
      {labels + ", optimizer: [{type: sgd, lr: 1, modules: student.fc}]",
       {"no optimizer trains student.features.0"}},
      {labels + ", optimizer: {type: sgd, lr: 1, module_wise_params: [{module: student.fx}]}", {"'fc'"}},
      {labels +
           ", optimizer: {type: sgd, lr: 1, module_wise_params: [{module: student}, {module: student.fc}]}",
       {"overlap"}},
      {labels + ", validate: false, scheduler: plateau", {"needs `validate`"}},
      {labels + ", models: {teacher: {requires_grad: true}}", {"no loss gives teacher a gradient"}},
      {"losses: {a: {type: mse, input: student.features.0, target: teacher.features.0}}",
       {"[N, 4, 4, 4]", "[N, 6, 4, 4]"}},
      {"losses: {a: {type: mse, input: student.features.1, target: teacher.features_1}}", {"'features.1'"}},
      {"losses: {a: {type: mse, input: student.fc, target: teacher.fc}}, models: {student: {sequential: "
       "[features]}}",
       {"student.fc does not run"}},
      {"losses: {a: {type: kd, input: student, target: teacher, temperature: 0}}", {"above 0"}},
  };
  for (const Slip& slip : slips) {
    configure("stages:\n  - {name: second, epochs: 1, " + slip.second_stage + "}");
    const std::string message = refused();
    EXPECT_THAT(message, AllOf(HasSubstr("exp.yaml:3:"), HasSubstr("stages.second")));
    for (const std::string& part : slip.expected) {
      EXPECT_THAT(message, HasSubstr(part));
    }
    EXPECT_EQ(retort("check --config exp.yaml").err, message);
    EXPECT_FALSE(fs::exists("run"));
  }
}

TEST_F(Mistaken, AllOfThemAreShownAtOnce) {
  configure(R"(models: {teacher: {weights: nowhere.safetensors}}
stages:
  - {name: distil, losses: {soft: {target: teacher.fx}}}
  - {name: second, epochs: 1, losses: {a: {type: cross_entropy, input: student.fz}}}
)");
  EXPECT_THAT(refused(), AllOf(HasSubstr("nowhere.safetensors"), HasSubstr("'fx'"), HasSubstr("'fz'")));
}

TEST_F(Mistaken, TeacherWithoutAllItsWeightsIsFatal) {
  make_teacher();
  EXPECT_THAT(refused("--set models.teacher.weights=null"),
              HasSubstr("`weights: random` says that this is meant"));
  configure("models: {teacher: {weights: teachr.safetensors}}");
  EXPECT_THAT(refused(), AllOf(HasSubstr("exp.yaml:2:"), HasSubstr("did you mean 'teacher.safetensors'")));
  NamedTensors tensors = read_safetensors("teacher.safetensors");
  tensors.erase("fc.bias");
  write_safetensors("teachr.safetensors", tensors);
  EXPECT_THAT(refused(), HasSubstr("fc.bias"));
  configure("models: {teacher: {weights: {path: teachr.safetensors, strict: false}}}");
  EXPECT_THAT(refused(), HasSubstr("nothing has loaded, trained or copied fc.bias"));
  succeeds(
      "--set stages.distil.losses.soft={type:\tmse,input:\tstudent.features.1,target:\tteacher.features.1}");
}

TEST_F(Mistaken, TeacherWithoutItsStatisticsIsFatal) {
  make_teacher();
  configure("models: {teacher: {weights: {path: teacher.safetensors, skip: features.*.bn.running_var}}}");
  EXPECT_THAT(refused(), HasSubstr("features.0.bn.running_var"));
}

TEST_F(Mistaken, ScoringDataMustFitBeforeTraining) {
  NamedTensors samples = read_safetensors("val.safetensors");
  samples.at("labels")[5] = 4;
  write_samples("more.safetensors", samples);
  configure("datasets: {more: {type: tensors, path: more.safetensors}}");
  for (const char* change : {"--set test=more", "--set stages.distil.validate=more"}) {
    EXPECT_THAT(refused(change), HasSubstr("scores 4 classes, but the data has 5"));
  }
}

TEST_F(Mistaken, HeldOutSamplesMayNotBeTrainedOn) {
  configure(R"(datasets:
  train: {holdout: {size: 10, use: rest}}
  val: {path: train.safetensors, holdout: {size: 10, use: held_out}}
)");
  EXPECT_THAT(refused("--set datasets.val.holdout.seed=1"), HasSubstr("are also in 'train'"));
  EXPECT_THAT(refused("--set datasets.train.holdout=null"), HasSubstr("10 of the samples"));
  succeeds();
}

TEST_F(Mistaken, LoneLastSampleCannotFeedBatchNorm) {
  configure(R"(stages:
  - name: distil
    train: {batch_size: 7}
    models: {student: {sequential: [features, flatten, +norm, fc], adaptations: {norm: batch_norm}}}
)");
  EXPECT_THAT(refused(), HasSubstr("drop_last: true"));
  succeeds("--set stages.distil.train.drop_last=true");
}

TEST_F(Mistaken, CommandLines) {
  for (const auto& [line, part] : std::vector<std::pair<std::string, std::string>>{
           {"trian", "'train'"},
           {"train", "--config is required"},
           {"train --confg exp.yaml", "'--config'"},
           {"train --config", "config"},
           {"train --config exp.yml", "'exp.yaml'"},
           {"train --config exp.yaml --config base.yaml", "twice"},
           {"train --config exp.yaml --set stages.distill.epochs=1", "'distil'"},
           {"train --config exp.yaml --output exp.yaml", "is a file"},
           {"eval --config exp.yaml --model student", "has no weights"},
           {"eval --config exp.yaml --model teacher --dataset vl", "'val'"},
           {"eval --run nowhere", "nowhere"},
           {"export --run . --to out --average 0", "from 1 up"},
           {"list los", "'loss'"},
           {"inspect --config exp.yaml", "teacher, student"}}) {
    const Ending ending = retort(line);
    EXPECT_EQ(ending.status, 2) << line;
    EXPECT_THAT(ending.err, HasSubstr(part));
  }
}

// Misspells each key in turn, other than the names that the user chooses.
void misspell_keys(const ConfigNode& root, ConfigNode& node, int& tried) {
  for (ConfigNode& child : node.children) {
    const bool is_chosen =
        std::ranges::contains(Words{"datasets", "models", "losses", "adaptations", "inputs"}, node.key);
    if (node.is_map() && !is_chosen) {
      child.key += 'x';
      const std::string expected =
          child.key == "typex" ? "'type' is required" : "unknown key '" + child.key + "'";
      EXPECT_THAT(mistake_from([&] { read_experiment_config(expand_rounds(root)); }),
                  AllOf(HasSubstr(expected), HasSubstr(".yaml:")));
      child.key.pop_back();
      ++tried;
    }
    misspell_keys(root, child, tried);
  }
}

TEST(ShippedConfigs, RefuseEveryMisspeltKey) {
  cli::register_built_ins();
  const ScopedVariable imagenet("IMAGENET", "imagenet");
  const ScopedVariable photos("PHOTOS", "photos");
  int tried = 0;
  for (const auto& file : fs::recursive_directory_iterator(RETORT_SOURCE_DIR "/configs")) {
    ConfigNode tree = file.is_regular_file() ? load_config(file) : ConfigNode::map();
    tree.erase("sweep");  // Its values are read in their variants.
    if (tree.find("output") != nullptr) {
      // The hub would have to be asked for the type of these.
      std::erase_if(std::ranges::find(tree.children, "models", &ConfigNode::key)->children,
                    [](const ConfigNode& model) { return model.find("type") == nullptr; });
      EXPECT_EQ(mistake_from([&] { read_experiment_config(expand_rounds(tree)); }), "no mistake");
      misspell_keys(tree, tree, tried);
    }
  }
  EXPECT_GT(tried, 300);
}

}  // namespace
}  // namespace retort::testing
