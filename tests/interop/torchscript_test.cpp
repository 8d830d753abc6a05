#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/serialization/import.h>

#include "core/random.h"
#include "tests/interop/fixture.h"

namespace retort::testing {
namespace {

constexpr const char* kWithDropout = " --set stages.distil.models=null ";

class TorchScript : public OwnModels {
 protected:
  // A script whose `forward(self, x)` has this body.
  static void write_script(const std::string& file, const std::string& body) {
    torch::jit::Module script("__torch__.Own");
    script.register_attribute("training", c10::BoolType::get(), true);
    script.register_attribute("count", c10::IntType::get(), 0);
    for (const char* name : {"w", "v"}) {
      script.register_parameter(
          name, at::randn({64, 4}, RandomKey().child(name).generator()).div(8).requires_grad_(),
          /*is_buffer=*/false);
    }
    script.register_buffer("calls", at::zeros({}));
    script.define("def forward(self, x):\n" + body + "\n");
    script.save(file);
  }

  void use_script(const std::string& model, const std::string& body, const std::string& more = "") const {
    write_script("own.pt", body);
    configure(
        fmt::format("models: {{{}: {{type: torchscript, path: own.pt, weights: null}}}}\n{}", model, more));
  }

  static void stop_at(int64_t step, const std::string& copy) {
    fs::create_directories(copy + "/checkpoints");
    fs::copy("run/config.yaml", copy);
    fs::copy("run/metrics.jsonl", copy);
    for (const int64_t kept : checkpoint_steps()) {
      if (const fs::path name = fs::path("checkpoints") / checkpoint_name(kept); kept <= step) {
        fs::copy("run" / name, copy / name);
      }
    }
  }
};

TEST_F(TorchScript, DistilsAsPyTorchDoes) {
  for (const char* line : {"", "--set optimize=false", "--set teacher_store=off"}) {
    expect_pythons_student(line);
  }
  const NamedTensors before = strip_prefix(expected, "student");
  EXPECT_THAT(differing(weights(), before, "aux"), IsEmpty())
      << "no loss reads it, so it does not even decay";
  EXPECT_THAT(differing(weights(), before, "features.1"), IsEmpty());
  EXPECT_THAT(differing(weights(), before, "features.5"), SizeIs(5));
}

TEST_F(TorchScript, ScoresTheOutputThatIsMeant) {
  expect_pythons_loss("--config exp.yaml --model teacher", "teacher");
  expect_pythons_loss("--config exp.yaml --model teacher --set models.teacher.output=aux", "aux");
  expect_pythons_loss("--config exp.yaml --model teacher --set models.teacher.path=recurrent.pt",
                      "recurrent");
  EXPECT_THAT(refused("--set models.teacher.output=logit"), HasSubstr("did you mean 'logits'"));
}

TEST_F(TorchScript, PredictsNamesOnlyIfTheyFitItsOutput) {
  const std::string line = "predict --config exp.yaml --model teacher --top 4 val.safetensors ";
  EXPECT_THAT(retort(line + "--set models.teacher.classes=[oak,elm,fir,yew]").out, HasSubstr("\telm\t"));
  EXPECT_THAT(retort(line + "--set models.teacher.classes=[oak,elm,fir,yew,ash]").out,
              AllOf(HasSubstr("\t1\t"), Not(HasSubstr("elm"))));
}

TEST_F(TorchScript, InspectShowsPathsOutputsAndFlops) {
  const std::string table = retort("inspect --config exp.yaml --model student").out;
  EXPECT_THAT(table, ::testing::ContainsRegex("features.5 +BatchNorm2d +- +16 "));
  EXPECT_THAT(table, ::testing::ContainsRegex("logits +\\(the output\\) +\\[N, 4\\]"));
  EXPECT_THAT(table, HasSubstr(std::to_string(2 * (4 * 64 * 9 + 8 * 16 * 36 + 2 * 128 * 4))));
}

TEST_F(TorchScript, ResumesToTheBitWithDropout) {
  const std::string line = std::string(kWithDropout) + "--set ema=0.9 --set checkpoint.every_steps=1";
  succeeds(line);
  for (const int64_t step : {1, 5}) {
    const std::string copy = fmt::format("from{}", step);
    stop_at(step, copy);
    EXPECT_THAT(succeeds(fmt::format("{} --output {}", line, copy)),
                HasSubstr(fmt::format("at step {},", step)));
    expect_same_run("run", copy);
  }
}

TEST_F(TorchScript, DrawsAnewAtEachStep) {
  use_script("student", R"(
  if self.training:
    self.calls = torch.rand([])
  return x.flatten(1) @ self.w)",
             "checkpoint: {every_steps: 1}");
  succeeds();
  succeeds("--output other --set seed=1");
  const std::set<float> draws{saved(1).at("calls").item<float>(), saved(2).at("calls").item<float>(),
                              saved(1, "model.student", "other").at("calls").item<float>(), 0};
  EXPECT_THAT(draws, SizeIs(4));
}

TEST_F(TorchScript, RunsOnceAStepAndKeepsItsInputToItself) {
  const std::string hooks =
      "stages: [{name: distil, losses: {more: {type: mse, input: student.-1, target: teacher}}}]";
  const std::string rest = R"(
  if self.training:
    self.calls += 1
  return (x.flatten(1) @ self.w).squeeze(), x.flatten(1) @ self.v)";
  use_script("student", "  x = x * 3" + rest, hooks);
  succeeds("--output careful --set optimize=false");
  use_script("student", "  x.mul_(3)" + rest, hooks);
  succeeds("--set optimize=false");
  EXPECT_THAT(differing(weights(), weights("student", "careful")), IsEmpty());
  EXPECT_EQ(weights().at("calls").item<float>(), 8);
  EXPECT_THAT(differing(weights(), saved(0)), ElementsAre("calls", "v", "w"));
}

TEST_F(TorchScript, KeepsTiesAndWhatTheFileHoldsFixed) {
  configure(R"(models: {student: {type: torchscript, path: recurrent.pt}}
stages:
  - name: distil
    models: {student: {adaptations: {probe: {type: sequential, input: steps.-1, layers: [flatten, {type: linear, out_features: 4}]}}}}
    losses: {probe: {type: cross_entropy, input: student.probe}}
)");
  succeeds();
  EXPECT_TRUE(weights().at("first.weight").equal(weights().at("second.weight")));
  EXPECT_THAT(differing(weights(), saved(0), "second"), ElementsAre("second.weight"));
  EXPECT_THAT(differing(weights(), saved(0), "lstm"), SizeIs(4));
}

TEST_F(TorchScript, FollowsLiveStatisticsAndMixedPrecision) {
  succeeds("--set stages.distil.models.student.live_statistics=true");
  EXPECT_THAT(
      differing(weights(), saved(0), "features.1"),
      ElementsAre("features.1.num_batches_tracked", "features.1.running_mean", "features.1.running_var"));
  succeeds("--output rounded --set amp=bf16");
  const NamedTensors exact = strip_prefix(expected, "trained");
  EXPECT_THAT(differing(weights("student", "rounded"), exact, "", 0.05), IsEmpty());
  EXPECT_THAT(differing(weights("student", "rounded"), exact, "fc", 1e-5), SizeIs(2));
}

TEST_F(TorchScript, ProcessesMayTakeDifferentBranches) {
  use_script("student", R"(
  if self.training and bool(x[0, 0, 0, 0] > 0):
    return x.flatten(1) @ self.v
  return x.flatten(1) @ self.w)",
             "processes: 2\nstages: [{name: distil, train: {batch_size: 3}}]");
  succeeds("--output one");
  Words launch = train_command("");
  launch.front() = "--nproc-per-node=2";
  launch.insert(launch.begin(), {RETORT_BIN_DIR "/retort", "launch"});
  const Ending ending = Process(launch).wait();
  ASSERT_EQ(ending.status, 0) << ending.err;
  EXPECT_THAT(differing(weights(), saved(0)), ElementsAre("v", "w"));
  EXPECT_THAT(differing(weights(), weights("student", "one"), "", 1e-5), IsEmpty());
}

TEST_F(TorchScript, ExportsAScriptThatStandsAlone) {
  succeeds();
  const Json score = evaluate("--run run --model student --dataset val");
  ASSERT_EQ(retort("export --run run --model student --to out").status, 0);
  fs::remove("scripted.pt");
  fs::rename("out", "moved");
  // An export is scored in larger batches, which may round differently.
  EXPECT_NEAR(evaluate("--run moved --dataset val")["loss"], score["loss"], 1e-6);

  torch::jit::Module script = torch::jit::load("moved/script.pt");
  const at::Tensor scores =
      script.forward({expected.at("data.inputs")}).toGenericDict().at("logits").toTensor();
  EXPECT_NEAR(at::cross_entropy_loss(scores, expected.at("data.labels")).item<double>(), score["loss"], 1e-5);
}

TEST_F(TorchScript, TakesOtherWeightsWithoutRunningTheirFile) {
  succeeds();
  EXPECT_EQ(
      evaluate("--config exp.yaml --model student --dataset val --set models.student.weights=run")["loss"],
      evaluate("--run run --model student --dataset val")["loss"]);
  EXPECT_THAT(refused("--overwrite --set models.student.weights=traced.pt"), HasSubstr("not a state dict"));
}

TEST_F(TorchScript, ARunAndAStoreKnowTheirFile) {
  const std::string store = "teacher_store: {path: store}";
  use_script("teacher", "  return x.flatten(1) @ self.w", store);
  EXPECT_THAT(succeeds(), HasSubstr("epoch 1  store of teacher: 0.0% hits"));
  EXPECT_THAT(read_file("run/config.yaml"), HasSubstr(fs::absolute("own.pt").string()));
  stop_at(4, "cut");
  fs::rename("own.pt", "moved.pt");
  EXPECT_THAT(succeeds("--output again --set models.teacher.path=moved.pt"),
              HasSubstr("epoch 1  store of teacher: 100.0% hits"));

  use_script("teacher", "  return x.flatten(1) @ self.v", store);
  EXPECT_THAT(succeeds("--output changed"), HasSubstr("epoch 1  store of teacher: 0.0% hits"));
  EXPECT_THAT(refused("--output cut"), HasSubstr("models.teacher.file_hash"));
  EXPECT_THAT(retort("eval --run run --model teacher --dataset val").err, HasSubstr("is not the file"));
  succeeds("--output cut --set models.teacher.path=moved.pt");
  EXPECT_THAT(differing(weights(), weights("student", "cut")), IsEmpty());
}

TEST_F(TorchScript, RefusesWhatItCannotDo) {
  const std::map<std::string, std::string> causes{
      {"models.student.path=traced.pt", "student cannot train: it was traced"},
      {"models.teacher.path=traced_in_training.pt", "traced or exported in training mode"},
      {"stages.distil.models.teacher.live_statistics=true", "cannot have live statistics"},
      {"stages.distil.losses.hint.input=student.features.2", "it returns features, logits, aux"},
      {"stages.distil.losses.hint.input=student.logits@input", "only its outputs can be hooked"},
      {"stages.distil.models.student.sequential=[features]", "`sequential` cannot redesign it"},
      {"stages.distil.models.student.reinitialize=true", "cannot be reinitialized"},
      {"stages.distil.models.student.adaptations.logits={type:\trelu,input:\taux}", "already has an output"},
      {"stages.distil.models.student.frozen_modules=feature", "did you mean 'features'"},
      {"distributed.sync_batch_norm=true", "cannot reach inside student"},
      {"stages.distil.models.teacher.int8=true", "int8"},
      {"models.teacher.weights=random", "cannot be drawn anew"},
      {"models.teacher.path=expected.safetensors", "is no TorchScript file"},
      {"models.teacher.path=fixed.pt2", "use `type: aot_inductor`"},
      {"models.teacher.path=trace.pt", "traced.pt"}};
  for (const auto& [setting, cause] : causes) {
    EXPECT_THAT(refused("--set " + setting), HasSubstr(cause));
  }
}

TEST_F(TorchScript, RefusesCodeThatWouldBeSilentlyWrong) {
  const std::vector<std::array<std::string, 3>> cases{
      {"teacher", "  x = torch.dropout(x, 0.5, True)", "it draws random numbers"},
      {"teacher", "  x = x - x.mean(0)", "depends on the rest of its batch"},
      {"teacher", "  self.calls += 1", "changes its buffers in eval mode"},
      {"student", "  self.count += 1", "its attribute 'count'"},
      {"student", "  x = x[:, :, 1:]", "fails on a batch of shape [3, 1, 8, 8]: mat1 and mat2"}};
  for (const auto& [model, line, cause] : cases) {
    use_script(model, line + "\n  return x.flatten(1) @ self.w");
    EXPECT_THAT(refused(), AllOf(HasSubstr(cause), Not(HasSubstr("Traceback"))));
  }
}

}  // namespace
}  // namespace retort::testing
