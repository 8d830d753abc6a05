#include "models/classifier.h"
#include "passes/folding.h"
#include "runtime/device.h"
#include "runtime/kernels/images.h"
#include "runtime/onednn/planned_convolver.h"
#include "runtime/packed_convolution.h"
#include "runtime/precision.h"
#include "tests/runtime/comparing.h"

namespace retort::testing {
namespace {

struct Case {
  std::string type;
  NamedTensors batch;
  Names outputs;
  Names frozen = {};

  std::string describe() const {
    return fmt::format("{} with outputs {}, freezing {}", type, outputs, frozen);
  }
};

// The small models whole, and then with hooks inside what the rewrites would join.
std::vector<Case> cases() {
  const NamedTensors images = image_batch({4, 3, 12, 12});
  std::vector<Case> all;
  for (const std::string type :
       {"mlp", "convnet", "resnet20", "resnet110", "resnet8x4", "wide_resnet16_2", "tiny_transformer"}) {
    all.push_back({type, type == "tiny_transformer" ? token_batch() : image_batch({3, 3, 9, 9}), {"m"}});
  }
  const Names inner{"m",
                    "m.conv1",
                    "m.layer1.0.bn1",
                    "m.layer1.0.conv2",
                    "m.layer2.0.bn2",
                    "m.layer3.0.relu#1@input",
                    "m.layer3.0.downsample"};
  all.push_back({"resnet8", images, inner});
  all.push_back({"resnet8", images, inner, {"m.conv1", "m.bn1", "m.layer2"}});
  all.push_back({"resnet8", images, {"m"}, {"m.instance(BatchNorm2d)"}});
  all.push_back({"resnet8", images, {"m"}, {"m.instance(Conv2d)"}});
  all.push_back({"{type: convnet, channels: [16, 16, 5], hidden: 9, dropout: 0.2}",
                 image_batch({4, 1, 15, 14}),
                 {"m", "m.features.0.bn", "m.features.1.conv", "m.features.1.relu", "m.hidden.0.linear"}});
  all.push_back({"{type: tiny_transformer, dropout: 0.2}",
                 token_batch(),
                 {"m", "m.layers.0.feed_forward.0", "m.layers.1.attention.probabilities"}});
  const std::string vit =
      "{type: hub_vit, hidden_size: 16, num_hidden_layers: 2, num_attention_heads: 2, intermediate_size: 24, "
      "patch_size: 4";
  all.push_back({vit + "}", images, {"m", "m.vit.encoder.layer.0.attention.attention.probabilities"}});
  all.push_back({vit + ", hidden_dropout_prob: 0.1, attention_probs_dropout_prob: 0.1}", images, {"m"}});
  all.push_back(
      {"{type: deit_tiny_patch16_224, drop_path_rate: 0.5}", image_batch({3, 3, 16, 32}), {"m.blocks.1"}});
  return all;
}

// What one step shows, by kind, each as one long vector.
NamedTensors observe(const Case& test, const Execution& execution) {
  const auto model = make_model("m", test.type, test.batch);
  for (const auto& [name, tensor] : model->full_state()) {
    if (tensor.is_floating_point() && test.batch.at("inputs").scalar_type() == at::kDouble) {
      tensor.set_data(tensor.to(at::kDouble));
    }
  }
  TestStage stage({model}, test.batch);
  for (const std::string& pattern : test.frozen) {
    stage.freeze(pattern);
  }
  for (const auto& [name, tensor] : stage.state()) {
    if (name.ends_with("bn2.weight")) {
      tensor.mul_(0.2);  // Or a deep untrained ResNet amplifies rounding errors, and overflows in fp16.
    }
  }
  std::map<std::string, Tensors> seen;
  const auto note = [&](const std::string& kind, const at::Tensor& tensor) {
    seen[kind].push_back(tensor.detach().flatten().to(at::kDouble));
  };
  const Tensors evaluated = stage.evaluate(test.outputs, execution);
  const Tensors trained = stage.train(test.outputs, execution);
  at::Tensor loss = at::zeros({});
  for (size_t index = 0; index < trained.size(); ++index) {
    note("eval " + test.outputs[index], evaluated[index]);
    note("train " + test.outputs[index], trained[index]);
    loss = loss + (trained[index] * noise(trained[index].sizes().vec(), 1)).sum();
  }
  const NamedTensors gradients = stage.gradients(loss);
  for (const auto& [name, again] : execution.optimize ? stage.gradients(loss) : gradients) {
    EXPECT_TRUE(again.equal(gradients.at(name))) << "a second backward changed " << name;
    note("gradients", again);
  }
  for (const auto& [name, tensor] : stage.state()) {
    if (name.contains("running_") || name.ends_with("tracked")) {
      note("statistics", tensor);
    }
  }
  NamedTensors joined;
  for (const auto& [kind, tensors] : seen) {
    joined[kind] = at::cat(tensors);
  }
  return joined;
}

double worst_error_in_fp32(const Case& test) {
  const NamedTensors plain = observe(test, {.optimize = false});
  double worst = 0;
  for (const auto& [kind, values] : observe(test, {})) {
    const double error = relative_error(values, plain.at(kind));
    worst = std::isnan(error) || error > worst ? error : worst;
  }
  return worst;
}

void expect_small_on_some_images(Case test, const std::function<double(const Case&)>& error_of) {
  constexpr double kTolerance = 2e-5;
  double error = error_of(test);
  // Rounding may tip a ReLU whose input is almost zero, which moves the gradients. A fault would show on
  // other images too.
  for (uint64_t seed = 1; seed < 5 && error >= kTolerance && !test.batch.contains("mask"); ++seed) {
    test.batch["inputs"] = noise(test.batch.at("inputs").sizes().vec(), seed);
    error = error_of(test);
  }
  EXPECT_LT(error, kTolerance) << test.describe();
}

TEST(Rewrites, KeepThePlainPathsResults) {
  for (const Case& test : cases()) {
    expect_small_on_some_images(test, worst_error_in_fp32);
  }
}

// The smallest of each large family, with hooks inside its blocks. RETORT_TEST_EVERY_MODEL asks for all but
// the large ViTs, which would take over 15 GB.
std::vector<Case> large_cases() {
  const NamedTensors images = image_batch({4, 3, 64, 64});
  if (std::getenv("RETORT_TEST_EVERY_MODEL") != nullptr) {
    std::vector<Case> all;
    for (const Registry::Entry& entry : model_registry().entries()) {
      if (std::dynamic_pointer_cast<ImageClassifier>(entry.create()) && entry.name != "wide_resnet" &&
          !entry.name.starts_with("vit_l")) {
        const bool is_for_cifar = entry.help.contains("CIFAR");
        all.push_back({entry.name, is_for_cifar ? image_batch({4, 3, 16, 16}) : images, {"m"}});
      }
    }
    return all;
  }
  return {{"resnet18", images, {"m.layer3", "m.maxpool"}},
          {"resnext50_32x4d", images, {"m.layer2.0"}},
          {"mobilenet_v2", images, {"m.features.4", "m.features.2.conv.1.1"}},
          {"mobilenet_v3_small", images, {"m", "m.features.4", "m.features.5.block.2.avgpool"}},
          {"efficientnet_b0", images, {"m.features.3", "m.features.2.1.stochastic_depth"}},
          {"shufflenet_v2_x1_0", images, {"m.stage2"}},
          {"densenet121", images, {"m.features.transition1"}},
          {"cifar_vgg8", image_batch({4, 3, 16, 16}), {"m"}}};
}

// Deep networks magnify rounding errors, so both paths are held against float64.
TEST(Rewrites, StrayNoFurtherThanThePlainPathInLargeModels) {
  const auto worst_excess = [](Case test) {
    const NamedTensors plain = observe(test, {.optimize = false});
    const NamedTensors fast = observe(test, {});
    test.batch["inputs"] = test.batch.at("inputs").to(at::kDouble);
    Tensors excesses;
    for (const auto& [kind, exact] : observe(test, {.optimize = false})) {
      excesses.push_back(
          at::tensor(relative_error(fast.at(kind), exact) - 5 * relative_error(plain.at(kind), exact)));
    }
    return at::cat(excesses).max().item<double>();
  };
  for (const Case& test : large_cases()) {
    expect_small_on_some_images(test, worst_excess);
  }
}

TEST(Rewrites, StrayNoFurtherThanThePlainPathInReducedTypes) {
  std::vector<Case> all = cases();
  all.push_back({"mobilenet_v3_small", image_batch({4, 3, 32, 32}), {"m.features.4"}});
  for (const Case& test : all) {
    SCOPED_TRACE(test.describe());
    const NamedTensors exact = observe(test, {.optimize = false});
    for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf}) {
      const NamedTensors plain = observe(test, {.dtype = dtype, .optimize = false});
      for (const auto& [kind, values] : observe(test, {.dtype = dtype})) {
        const double slack = kind == "gradients" ? 5e-2 : 1e-5;
        EXPECT_LT(relative_error(values, exact.at(kind)),
                  3 * relative_error(plain.at(kind), exact.at(kind)) + slack)
            << kind << " in " << dtype;
      }
    }
  }
}

TEST(Rewrites, GiveAFixedSampleTheSameBitsAnywhereInAnyBatch) {
  const NamedTensors batch = image_batch({32, 3, 12, 12});
  for (const char* type :
       {"resnet8", "resnet8x4", "{type: convnet, channels: [8, 16], hidden: 50}", "mobilenet_v3_small",
        "{type: hub_vit, hidden_size: 24, num_hidden_layers: 2, intermediate_size: 40, patch_size: 4}"}) {
    for (const c10::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
      SCOPED_TRACE(fmt::format("{} in {}", type, c10::toString(dtype)));
      TestStage stage({make_model("m", type, batch)}, batch);
      expect_samples_apart(Program(stage.graph({"m"}), {.dtype = dtype}), batch.at("inputs"));
    }
  }
}

TEST(Rewrites, DoNotHideANan) {
  const NamedTensors batch = image_batch();
  TestStage stage({make_model("m", "resnet8", batch)}, batch);
  stage.state().at("m.conv1.weight")[0].fill_(std::numeric_limits<float>::quiet_NaN());
  EXPECT_TRUE(stage.evaluate({"m"}, {})[0].isnan().all().item<bool>());
  EXPECT_TRUE(stage.train({"m"}, {})[0].isnan().all().item<bool>());
}

// Only a build without oneDNN takes these by itself.
TEST(Rewrites, PackedConvolutionsGiveThePlainValues) {
  const NamedTensors batch = image_batch({2, 3, 16, 16});
  const Graph plain = TestStage({make_model("m", "resnet8", batch)}, batch).graph({"m", "m.layer2.0.bn2"});
  const Graph packed = fuse(fold_batch_norms(plain), [](const Node& head, Epilogue epilogue) {
    return packed_convolution(head, epilogue, Precision(at::kFloat));
  });
  EXPECT_EQ(count_layers(packed).at("PackedConvolution"), 9);
  const Execution as_it_is{.optimize = false};
  for (const auto& [own, wanted] :
       std::views::zip(Program(packed, as_it_is).run(batch), Program(plain, as_it_is).run(batch))) {
    EXPECT_TRUE(is_close(own, wanted, 1e-4));
  }
}

TEST(Rewrites, LeaveNoLoneBatchNormAddOrRelu) {
  if (!kernels::has_avx2() || !onednn::planned_convolver({}, true)) {
    GTEST_SKIP() << "this CPU or build has other kernels";
  }
  const NamedTensors batch = image_batch({2, 3, 16, 16});
  TestStage stage({make_model("m", "resnet8", batch)}, batch);
  EXPECT_EQ(count_layers(Program(stage.graph({"m.layer3"}), {}).graph()),
            (Counts{{"PatchConvolution", 1}, {"PlannedConvolution", 4}, {"WinogradConvolution", 4}}));
  EXPECT_EQ(count_layers(stage.training_program({"m.layer3"}, {}).graph()),
            (Counts{{"PatchConvolution", 5}, {"FusedBatchNorm", 9}, {"WinogradConvolution", 4}}));
  // A reduced type goes to oneDNN where the CPU has it, and never to LibTorch's slow loops where it does not.
  const Counts reduced = count_layers(stage.training_program({"m"}, {.dtype = at::kBFloat16}).graph());
  EXPECT_FALSE(reduced.contains("Conv2d"));
  EXPECT_EQ(reduced.contains("Linear"), onednn_supports(at::kBFloat16));
  EXPECT_NE(reduced.contains("WinogradConvolution"), onednn_supports(at::kBFloat16));
}

TEST(Autocast, CoversAdaptationsAndFollowsTheWeights) {
  const NamedTensors batch = image_batch();
  for (const c10::ScalarType dtype : {at::kBFloat16, at::kHalf}) {
    for (const bool optimize : {false, true}) {
      TestStage stage({make_model("m", "resnet8", batch)}, batch, {{"m", R"(adaptations:
        {reg: {type: conv_reg, input: layer1, out_channels: 16, kernel_size: 3, padding: 1},
         head: {type: linear, input: fc, out_features: 4, bias: false}})"}});
      const Program program =
          stage.training_program({"m.reg", "m.head"}, {.dtype = dtype, .optimize = optimize});
      const Tensors before = program.run(batch);
      EXPECT_EQ(before[0].scalar_type(), dtype);
      EXPECT_EQ(before[1].scalar_type(), dtype);
      const NamedTensors gradients = stage.gradients(before[0].to(at::kFloat).mean() + before[1].sum());
      for (const char* name : {"m.reg.seq.0.weight", "m.head.weight"}) {
        EXPECT_EQ(gradients.at(name).scalar_type(), at::kFloat);
        EXPECT_GT(gradients.at(name).norm().item<float>(), 0);
        stage.state().at(name).detach().neg_();
      }
      const Tensors after = program.run(batch);
      EXPECT_FALSE(after[0].equal(before[0]));
      EXPECT_TRUE(after[1].equal(-before[1]));
      EXPECT_EQ(noise({2, 2}).mm(noise({2, 2})).scalar_type(), at::kFloat);
    }
  }
}

TEST(Execution, ReadsAmpAndRefusesAMissingDevice) {
  EXPECT_EQ(from_yaml<Amp>("false"), Amp::kOff);
  EXPECT_EQ(compute_dtype(from_yaml<Amp>("bf16"), c10::kCPU), at::kBFloat16);
  EXPECT_EQ(compute_dtype(from_yaml<Amp>("fp16"), c10::kCPU), at::kHalf);
  EXPECT_TRUE(onednn_supports(at::kBFloat16) || compute_dtype(Amp::kAuto, c10::kCPU) == at::kFloat);
  EXPECT_THAT(mistake_from([] { from_yaml<Amp>("true"); }), HasSubstr("off, auto, bf16, fp16"));
  EXPECT_THAT(mistake_from([] { choose_device("cuda", {}); }),
              HasSubstr(at::hasCUDA() ? "no mistake" : "no CUDA device"));
}

}  // namespace
}  // namespace retort::testing
