#include <set>

#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

using Tensors = DataTest;

std::shared_ptr<Dataset> load_path(const fs::path& path) {
  return load_dataset(fmt::format("{{type: tensors, path: '{}'}}", path.string()));
}

NamedTensors numbered(int64_t count) {
  return {{"inputs", at::arange(count)}, {"labels", at::arange(count)}};
}

TEST_F(Tensors, ReadNumPysDoublesInFortranOrderAsFloats) {
  const auto dataset = load_path(reference_file("floats.npz"));
  const Batch batch = whole(dataset);
  EXPECT_EQ(batch.at("inputs").scalar_type(), at::kFloat);
  EXPECT_TRUE(is_close(batch.at("inputs"), at::arange(24).view({4, 3, 2}) / 4, 0));
  EXPECT_THAT(values_of(batch.at("labels")), ElementsAre(2, 0, 4, 1));
  EXPECT_EQ(dataset->info().num_classes, 5);
}

TEST_F(Tensors, ReadCompressedTokensWithAMaskAndIgnoredLabels) {
  const auto dataset = load_path(reference_file("tokens.npz"));
  const Batch batch = dataset->batch(std::vector<int64_t>{1, 0}, RandomKey(), c10::kCPU);
  EXPECT_EQ(batch.size(), 4);
  EXPECT_EQ(batch.at("inputs").scalar_type(), at::kLong);
  EXPECT_EQ(batch.at("mask").scalar_type(), at::kBool);
  EXPECT_THAT(values_of(batch.at("inputs")), ElementsAre(3, 4, 5, 40000, 2, 0));
  EXPECT_THAT(values_of(batch.at("labels")), ElementsAre(0, 2, 3, 1, 6, -100));
  EXPECT_THAT(values_of(batch.at("mask")), ElementsAre(1, 1, 1, 1, 1, 0));
  EXPECT_THAT(values_of(batch.at("ids")), ElementsAre(1, 0));
  EXPECT_EQ(dataset->info().num_classes, 7);
}

TEST_F(Tensors, HaveNoClassesWithFloatTargetsOrNoLabels) {
  const at::Tensor targets = at::tensor({-1.5F, 2.0F});
  const auto regression = dataset_of({{"inputs", at::ones({2, 3})}, {"labels", targets}});
  EXPECT_TRUE(whole(regression).at("labels").equal(targets));
  EXPECT_FALSE(regression->info().num_classes);
  EXPECT_FALSE(whole(dataset_of({{"inputs", targets}})).contains("labels"));
}

TEST_F(Tensors, RefuseUnsoundArrays) {
  const at::Tensor inputs = at::ones({3, 2});
  const auto with = [&](const char* name, const at::Tensor& array) {
    return mistake_of({{"inputs", inputs}, {name, array}});
  };
  EXPECT_THAT(mistake_of({{"images", inputs}}),
              AllOf(HasSubstr("no array named 'inputs'"), HasSubstr("images")));
  EXPECT_THAT(mistake_of({{"inputs", at::ones({0, 2})}}), HasSubstr("holds no samples"));
  EXPECT_THAT(mistake_of({{"inputs", at::tensor({0.0F, NAN, 1.0F})}}), HasSubstr("(first in sample 1)"));
  EXPECT_THAT(mistake_of({{"inputs", at::tensor({0.0, 1.0, -1e300})}}), HasSubstr("too large for float32"));
  EXPECT_THAT(with("labels", at::arange(4)), HasSubstr("has 4 samples, but 'inputs' has 3"));
  EXPECT_THAT(with("labels", at::tensor({0, -100, -1})), AllOf(HasSubstr("negative"), HasSubstr("sample 2")));
  EXPECT_THAT(with("labels", at::tensor({0.0F, INFINITY, 1.0F})), HasSubstr("infinity"));
  EXPECT_THAT(with("mask", at::ones({3, 3})), HasSubstr("must match"));
  EXPECT_THAT(with("mask", inputs * 2), HasSubstr("other than 0 and 1"));
}

TEST_F(Tensors, RefuseUnsoundFiles) {
  const auto mistake_at = [](const fs::path& path) { return mistake_from([&] { load_path(path); }); };
  const fs::path cut = scratch.write("cut.npz", read_file(reference_file("floats.npz")).substr(0, 300));
  EXPECT_THAT(mistake_at(cut), AllOf(HasSubstr("test.yaml:1:"), HasSubstr("cut.npz")));
  EXPECT_THAT(mistake_at(scratch / "cat.npz"), HasSubstr("did you mean 'cut.npz'"));
  EXPECT_THAT(mistake_at(scratch.write("table.csv", "1,2")), HasSubstr("not a .safetensors or .npz file"));
  EXPECT_THAT(mistake_at(reference_file("words.npz")), AllOf(HasSubstr("words.npz"), HasSubstr("'<U3'")));
}

TEST_F(Tensors, AreReadOnceWhileAnEntryHoldsThem) {
  const fs::path path = scratch / "data.safetensors";
  write_safetensors(path, numbered(3));
  auto first = load_path(path);
  write_safetensors(path, numbered(5));
  first->load();
  EXPECT_EQ(load_path(scratch / "./data.safetensors")->info().size, 3);
  first.reset();
  EXPECT_EQ(load_path(path)->info().size, 5);
}

using Selection = DataTest;

TEST_F(Selection, SplitsIntoDisjointCompletePartsInTheOriginalOrder) {
  const auto part = [&](const std::string& keys) {
    return values_of(whole(dataset_of(numbered(50), keys)).at("inputs"));
  };
  const auto held = part("holdout: {size: 10, use: held_out}");
  const auto rest = part("holdout: {size: 10, use: rest}");
  std::vector<int64_t> merged;
  std::ranges::merge(held, rest, std::back_inserter(merged));
  EXPECT_EQ(held.size(), 10);
  EXPECT_EQ(merged, values_of(at::arange(50)));
  EXPECT_EQ(part("holdout: {size: 0.2, use: held_out}"), held);
  EXPECT_NE(part("holdout: {size: 10, use: held_out, seed: 1}"), held);
  EXPECT_THAT(part("holdout: {size: 10, use: held_out}, limit: 2"), ElementsAre(held[0], held[1]));
}

TEST_F(Selection, NumbersTheKeptSamplesFromZero) {
  EXPECT_THAT(values_of(whole(dataset_of(numbered(50), "holdout: {size: 3, use: held_out}")).at("ids")),
              ElementsAre(0, 1, 2));
  EXPECT_EQ(dataset_of(numbered(5), "limit: 9")->info().size, 5);
}

TEST_F(Selection, RefusesAnEmptyPartOrAPartialSample) {
  EXPECT_THAT(mistake_of(numbered(5), "holdout: {size: 5, use: rest}"),
              HasSubstr("holdout.size: holding out 5 of 5"));
  EXPECT_THAT(mistake_of(numbered(5), "holdout: {size: 0.01, use: rest}"), HasSubstr("one part empty"));
  EXPECT_THAT(mistake_of(numbered(5), "holdout: {size: 1.5, use: rest}"), HasSubstr("whole number"));
}

TEST_F(Selection, HidesLabelsButKnowsTheClasses) {
  const auto dataset = dataset_of(numbered(5), "labels: false, limit: 2");
  EXPECT_FALSE(whole(dataset).contains("labels"));
  EXPECT_EQ(dataset->info().num_classes, 5);
}

TEST_F(Selection, FingerprintsTheKeptSamples) {
  NamedTensors relabelled = numbered(6);
  relabelled["labels"][5] = 0;
  const auto print = [&](const NamedTensors& tensors, const char* keys) {
    return dataset_of(tensors, keys)->fingerprint();
  };
  const std::set<uint64_t> prints = {print(numbered(6), ""), print(relabelled, ""),
                                     print(numbered(6), "limit: 5"), print(numbered(6), "labels: false")};
  EXPECT_EQ(prints.size(), 4);
  EXPECT_EQ(print(relabelled, "limit: 5"), print(numbered(5), ""));
}

}  // namespace
}  // namespace retort::testing
