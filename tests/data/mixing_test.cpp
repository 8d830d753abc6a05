#include "data/augmentations/mixed_dataset.h"
#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

class Mixing : public DataTest {
 public:
  static constexpr int64_t kDraws = 2000;

  std::shared_ptr<Dataset> mixed(const std::string& chain, const std::string& keys = {}, int64_t parts = 1) {
    return with_mixing(dataset_of(samples, "transforms: [" + chain + "], " + keys), parts);
  }

  // One batch under many keys.
  static Batch draws(const std::shared_ptr<Dataset>& dataset) {
    std::vector<at::Tensor> inputs;
    std::vector<at::Tensor> labels;
    for (int64_t draw = 0; draw < kDraws; ++draw) {
      const Batch batch = dataset->batch(std::array<int64_t, 2>{0, 1}, RandomKey(draw), c10::kCPU);
      inputs.push_back(batch.at("inputs")[0]);
      labels.push_back(batch.at("labels")[0]);
    }
    return {{"inputs", at::stack(inputs)}, {"labels", at::stack(labels)}};
  }

  std::string mistake_in(const std::string& chain) {
    return mistake_from([&] { mixed(chain); });
  }

  at::Tensor images = at::rand({5, 3, 12, 16}, RandomKey(1).generator());
  at::Tensor classes = at::tensor({0L, 2L, 1L, 2L, 2L});
  NamedTensors samples = {{"inputs", images}, {"labels", classes}};
};

at::Tensor mixed_up(const at::Tensor& rows, double own_share) {
  return rows.roll(1, 0) * (1 - own_share) + rows * own_share;
}

TEST_F(Mixing, MixupBlendsImagesAndLabelsAlike) {
  const Batch batch = whole(mixed("mixup"));
  const auto share = batch.at("labels")[0][0].item<double>();
  EXPECT_TRUE(share > 0.01 && share < 0.99);
  EXPECT_TRUE(is_close(batch.at("inputs"), mixed_up(images, share), 1e-7));
  EXPECT_TRUE(is_close(batch.at("labels"), mixed_up(at::one_hot(classes).to(at::kFloat), share), 1e-7));
  EXPECT_THAT(values_of(batch.at("ids")), ElementsAre(0, 1, 2, 3, 4));
}

TEST_F(Mixing, CutmixPastesOneBoxAndWeighsLabelsByItsArea) {
  const auto dataset = mixed("cutmix");
  for (int64_t draw = 0; draw < 20; ++draw) {
    const Batch batch = whole(dataset, RandomKey(draw));
    const at::Tensor changed = batch.at("inputs")[0][0].ne(images[0][0]);
    const at::Tensor box = changed.any(1, true) & changed.any(0, true);
    EXPECT_TRUE(batch.at("inputs").equal(at::where(box, images.roll(1, 0), images)));
    const double share = 1 - box.to(at::kDouble).mean().item<double>();
    EXPECT_TRUE(is_close(batch.at("labels"), mixed_up(at::one_hot(classes).to(at::kFloat), share)));
  }
}

TEST_F(Mixing, SharesAreSpreadLikeTorchvisions) {
  const NamedTensors deciles = read_safetensors(reference_file("augmentations.safetensors"));
  const at::Tensor below = at::arange(1, 10) / 10;
  for (const auto& [type, alpha] : {std::pair("mixup", 0.2), {"mixup", 3}, {"cutmix", 1}}) {
    const at::Tensor shares =
        draws(mixed(fmt::format("{{type: {}, alpha: {}}}", type, alpha))).at("labels").narrow(1, 0, 1);
    const at::Tensor& bounds = deciles.at(fmt::format("{}_{}", type, alpha));
    EXPECT_TRUE((shares.lt(bounds).sum(0) / kDraws).lt(below + 0.04).all().item<bool>()) << type << alpha;
    EXPECT_TRUE((shares.le(bounds).sum(0) / kDraws).gt(below - 0.04).all().item<bool>()) << type << alpha;
  }
}

TEST_F(Mixing, ChoosesForEachBatchByWeightAndChance) {
  const at::Tensor results =
      draws(mixed("{type: random_choice, p: [3, 1], "
                  "transforms: [{type: mix_up, p: 0.5}, {type: cut_mix, alpha: 100}]}"))
          .at("inputs");
  const at::Tensor kept = results.eq(images[0]).flatten(1);
  EXPECT_NEAR(kept.all(1).sum().item<double>(), kDraws * 0.375, 80);
  EXPECT_NEAR(results.eq(images[1]).flatten(1).any(1).sum().item<double>(), kDraws * 0.25, 80);
}

TEST_F(Mixing, DrawsByKeyAndSamplesAndMixesEachProcesssShareAlone) {
  const auto dataset = mixed("mixup");
  const auto labels = [&](const std::vector<int64_t>& indices, int64_t seed = 0) {
    return dataset->batch(indices, RandomKey(seed), c10::kCPU).at("labels");
  };
  EXPECT_TRUE(labels({0, 3}).equal(labels({0, 3})));
  EXPECT_FALSE(labels({0, 3}).equal(labels({0, 4})));
  EXPECT_FALSE(labels({0, 3}).equal(labels({0, 3}, 1)));
  EXPECT_TRUE(whole(mixed("mixup", "", 2)).at("labels").equal(at::cat({labels({0, 1, 2}), labels({3, 4})})));
  EXPECT_TRUE(is_close(labels({1}), at::tensor({0.0F, 0.0F, 1.0F}).view({1, 3})));
}

TEST_F(Mixing, TakesProbabilitiesMoreClassesOrNoLabels) {
  const Batch batch = whole(mixed("mixup"));
  const Batch unlabelled = whole(mixed("mixup", "labels: false"));
  EXPECT_FALSE(unlabelled.contains("labels"));
  EXPECT_TRUE(unlabelled.at("inputs").equal(batch.at("inputs")));
  EXPECT_TRUE(
      whole(mixed("{type: mixup, num_classes: 5}")).at("labels").equal(at::pad(batch.at("labels"), {0, 2})));
  samples["labels"] = at::one_hot(classes).to(at::kFloat);
  EXPECT_TRUE(whole(mixed("mixup")).at("labels").equal(batch.at("labels")));
}

TEST_F(Mixing, RefusesWhatCannotBeMixed) {
  EXPECT_THAT(mistake_in("mixup, horizontal_flip"),
              HasSubstr("transforms.1: horizontal_flip comes after mixup"));
  EXPECT_EQ(mistake_in("mixup, cutmix, {type: normalize, mean: 0, std: 1}"), "no mistake");
  EXPECT_THAT(mistake_in("{type: mixup, alpha: 0}"), HasSubstr("at least"));
  EXPECT_THAT(mistake_in("{type: mixup, num_classes: 2}"), HasSubstr("the data has 3"));
  EXPECT_THAT(mistake_in("{type: random_choice, transforms: [mixup, grayscale]}"),
              HasSubstr("only mixup and cutmix"));
  EXPECT_THAT(mistake_in("{type: random_choice, transforms: [mixup, cutmix], p: 1}"),
              HasSubstr("expected 2 weights"));
  samples["labels"] = at::zeros({5, 4}, at::kLong);
  EXPECT_THAT(mistake_in("cutmix"), HasSubstr("transforms.0: cutmix needs one class"));
}

}  // namespace
}  // namespace retort::testing
