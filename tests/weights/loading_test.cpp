#include "tests/weights/fixtures.h"
#include "weights/loading.h"
#include "weights/weights_file.h"

namespace retort::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::StartsWith;

NamedTensors filled(const std::vector<std::string>& names, double value) {
  NamedTensors tensors;
  for (const std::string& name : names) {
    tensors[name] = at::full({2}, value);
  }
  return tensors;
}

class Loading : public ::testing::Test {
 protected:
  LoadReport load(const NamedTensors& saved, const std::string& keys = {}) {
    write_weights_file(file, saved);
    return load_weights(from_yaml<WeightsSource>(fmt::format("{{path: {}, {}}}", file.string(), keys)),
                        model);
  }

  // Also checks that the model is untouched.
  std::string refusal(const NamedTensors& saved, const std::string& keys = {}) {
    const std::string message = mistake_from([&] { load(saved, keys); });
    for (const auto& [name, tensor] : model) {
      EXPECT_EQ(tensor.count_nonzero().item<int>(), 0) << name;
    }
    return message;
  }

  NamedTensors under(const std::string& prefix, double value) const {
    NamedTensors tensors;
    insert_with_prefix(tensors, prefix, filled(names, value));
    return tensors;
  }

  Scratch scratch;
  fs::path file = scratch / "saved.safetensors";
  std::vector<std::string> names{"fc.weight", "layers.1.weight", "layers.10.weight"};
  NamedTensors model = filled(names, 0);
  NamedTensors ones = filled(names, 1);
};

TEST_F(Loading, FillsParametersInPlaceInTheirOwnPrecisionAndLayout) {
  const at::Tensor weight =
      at::zeros({2, 3, 2, 2}).contiguous(at::MemoryFormat::ChannelsLast).requires_grad_();
  const at::Tensor values = at::arange(24.0).view({2, 3, 2, 2});
  model = {{"weight", weight}};
  EXPECT_EQ(load({{"weight", values.to(at::kHalf)}}).summary(), "loaded 1 tensor");
  EXPECT_TRUE(is_close(weight, values, 0));
  EXPECT_TRUE(weight.is_leaf() && weight.requires_grad() &&
              weight.is_contiguous(at::MemoryFormat::ChannelsLast));
}

TEST_F(Loading, AWrongPathOrAnAbsentTensorIsAMistakeAtItsPlace) {
  ones.erase("fc.weight");
  ones["head.weight"] = at::ones(2);
  EXPECT_THAT(refusal(ones), AllOf(StartsWith("test.yaml:1:1"), HasSubstr("saved.safetensors"),
                                   HasSubstr("missing: fc.weight"), HasSubstr("unexpected: head.weight")));
  const auto misspelt = from_yaml<WeightsSource>((scratch / "save.safetensors").string());
  EXPECT_THAT(mistake_from([&] { load_weights(misspelt, model); }),
              AllOf(StartsWith("test.yaml:1:1"), HasSubstr("did you mean 'saved.safetensors'")));
  EXPECT_EQ(load(ones, "strict: false").summary(),
            "loaded 2 tensors; missing 1: fc.weight; unexpected 1: head.weight");
}

TEST_F(Loading, NeverBroadcasts) {
  model["fc.weight"] = at::zeros({32, 1, 3, 3});
  ones["fc.weight"] = at::ones({1, 1, 3, 3});
  EXPECT_THAT(refusal(ones, "strict: false"),
              HasSubstr("fc.weight is [1, 1, 3, 3] but the model needs [32, 1, 3, 3]"));
  EXPECT_THAT(load(ones, "skip: fc").skipped, ElementsAre("fc.weight"));
}

TEST_F(Loading, SelectsWholeSegmentsAndLeavesTheRest) {
  EXPECT_THAT(load(ones, "modules: layers.1").loaded, ElementsAre("layers.1.weight"));
  NamedTensors expected = filled(names, 0);
  expected["layers.1.weight"] = at::ones(2);
  EXPECT_TRUE(have_same_bits(model, expected));
  EXPECT_THAT(load(ones, "modules: ['lay*.*.weight'], skip: ['*.1']").loaded,
              ElementsAre("layers.10.weight"));
}

TEST_F(Loading, ASelectorThatMatchesNothingIsAMistake) {
  EXPECT_THAT(refusal(ones, "modules: layer"),
              AllOf(HasSubstr("'layer' in `modules`"), HasSubstr("mean 'layers'")));
  EXPECT_THAT(refusal(ones, "skip: fx"), HasSubstr("did you mean 'fc'"));
  EXPECT_THAT(refusal(under("student", 1), "prefix: studen"), HasSubstr("did you mean 'student'"));
  EXPECT_THAT(refusal(ones, "rename: {from: layer, to: x}"), HasSubstr("did you mean 'layers'"));
  EXPECT_THAT(refusal(ones, "skip: '*'"), HasSubstr("nothing is selected"));
  EXPECT_THAT(refusal(under("student", 1), "strict: false"), HasSubstr("`prefix: student`"));
  ones.erase("fc.weight");
  EXPECT_THAT(refusal(ones, "modules: [fc, layers], strict: false"), HasSubstr("'fc' in `modules`"));
}

TEST_F(Loading, TakesTheStudentOutOfAJointFile) {
  NamedTensors joint = under("module.student._orig_mod", 1);
  joint.merge(under("module.teacher", 2));
  EXPECT_THAT(refusal(joint), HasSubstr("would fit with `prefix: student` or `prefix: teacher`"));
  load(joint, "prefix: student.");
  EXPECT_TRUE(have_same_bits(model, ones));
}

TEST_F(Loading, KnowsTheOldNamesOfDenseNets) {
  model = {{"denselayer1.norm1.weight", at::zeros({2})}, {"denselayer1.conv2.weight", at::zeros({3})}};
  const NamedTensors old{{"denselayer1.norm.1.weight", at::ones({2})},
                         {"denselayer1.conv.2.weight", at::ones({3})}};
  EXPECT_EQ(load(old, "strict: true").loaded.size(), 2);
}

TEST_F(Loading, RenamesByTheFirstRuleThatFits) {
  ones["layers.1.weight"] = at::full({2}, 5.0);
  EXPECT_THAT(refusal(ones, "rename: {from: layers.1, to: fc}"), HasSubstr("both be named 'fc.weight'"));
  load(ones, "rename: [{from: layers.1, to: fc}, {from: fc, to: layers.1}]");
  EXPECT_EQ(model["fc.weight"].sum().item<int>(), 10);

  model = under("backbone", 0);
  EXPECT_THAT(refusal(ones), HasSubstr("`rename: {from: '', to: backbone}`"));
  EXPECT_EQ(load(ones, "rename: {from: '', to: backbone}").loaded.size(), 3);
}

TEST_F(Loading, TiedTensorsNeedOneValue) {
  model["layers.1.weight"] = model["fc.weight"];
  ones["layers.1.weight"] = at::full({2}, 2.0);
  EXPECT_THAT(refusal(ones), HasSubstr("different here: fc.weight and layers.1.weight"));
  load(ones, "skip: layers.1");
  EXPECT_EQ(model["fc.weight"].sum().item<int>(), 2);
  ones.erase("fc.weight");
  EXPECT_THAT(load(ones).loaded, ::testing::UnorderedElementsAreArray(names));
  EXPECT_EQ(model["fc.weight"].sum().item<int>(), 4);
}

TEST_F(Loading, RefusesValuesThatWouldNotSurvive) {
  model = {{"a", at::zeros(70'000, at::kHalf)}};
  EXPECT_THAT(refusal({{"a", at::arange(70'000.0)}}), HasSubstr("infinite"));
  model = {{"a", at::zeros(2, at::kHalf)}};
  EXPECT_THAT(refusal({{"a", at::ones(2, at::kChar)}}), HasSubstr("a is Char but the model needs Half"));
  EXPECT_THAT(load(filled({"a"}, 6e4)).loaded, ElementsAre("a"));
}

TEST_F(Loading, ToleratesAnAbsentOrFloatingBatchCounter) {
  model["bn.num_batches_tracked"] = at::zeros({}, at::kLong);
  EXPECT_THAT(load(ones).missing, IsEmpty());
  ones["bn.num_batches_tracked"] = at::full({}, 7, at::kHalf);
  load(ones);
  EXPECT_EQ(model["bn.num_batches_tracked"].item<int>(), 7);
}

TEST_F(Loading, OnlyARunHasModelsAndSteps) {
  EXPECT_THAT(refusal(ones, "model: student"), HasSubstr("is not one"));
  EXPECT_THAT(refusal(ones, "which: best"), HasSubstr("is not one"));
  EXPECT_THAT(refusal(ones, "which: newest"), HasSubstr("last, best, ema or a step"));
}

TEST_F(Loading, CopiesStrictly) {
  EXPECT_THAT(mistake_from([&] { copy_tensors(filled({"fc.weight"}, 1), model); }),
              HasSubstr("missing: layers.1"));
  copy_tensors(ones, model);
  EXPECT_TRUE(have_same_bits(model, filled(names, 1)));
}

TEST(WeightsSource, ReadsItsKeys) {
  const ScopedVariable runs("RUNS", "/runs");
  EXPECT_EQ(from_yaml<WeightsSource>("{path: '${RUNS}/kd', model: student, which: 300}").describe(),
            "/runs/kd (model student, step 300)");
  EXPECT_EQ(from_yaml<WeightsSource>("hf://a/b@v1").path, "hf://a/b@v1");
  EXPECT_TRUE(from_yaml<WeightsSource>("random").is_random());
  EXPECT_THAT(mistake_from([] { from_yaml<WeightsSource>("{path: random, skip: fc}"); }),
              HasSubstr("no meaning"));
  EXPECT_THAT(mistake_from([] { from_yaml<WeightsSource>("{path: a, sha256: abc}"); }),
              HasSubstr("64 hexadecimal"));
}

}  // namespace
}  // namespace retort::testing
