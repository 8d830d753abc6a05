#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

class Augmentations : public DataTest {
 public:
  static constexpr int64_t kDraws = 2000;

  // Transforms many copies of one image.
  at::Tensor draws(const at::Tensor& image, const std::string& chain, int64_t count = kDraws) {
    const at::Tensor copies = image.expand({count, -1, -1, -1}).contiguous();
    return whole(dataset_of({{"inputs", copies}}, "transforms: [" + chain + "]")).at("inputs");
  }

  at::Tensor pixels(const std::string& name) const {
    const at::Tensor& stored = torchvision.at(name);
    return stored.is_floating_point() ? stored : stored / 255;
  }

  // Every result must be one of torchvision's, each as often as there.
  void expect_outcomes(const std::string& name, const std::string& chain, double tolerance = 0) {
    const at::Tensor results = draws(torchvision.at(name.substr(0, name.find('.'))), chain).flatten(1);
    const at::Tensor outcomes = pixels(name).flatten(1);
    const at::Tensor matches = at::cdist(results, outcomes, INFINITY).le(tolerance);
    EXPECT_EQ(matches.any(1).sum().item<int64_t>(), kDraws) << name;

    const at::Tensor alike = at::cdist(outcomes, outcomes, INFINITY).le(tolerance).to(at::kFloat);
    const at::Tensor expected = kDraws * alike.matmul(torchvision.at(name + ".chances"));
    EXPECT_LT(((matches.sum(0) - expected).abs() / expected.sqrt()).max().item<float>(), 4) << name;
  }

  std::string mistake_in(const std::string& chain) {
    return mistake_from([&] { draws(colour, chain, 1); });
  }

  NamedTensors torchvision = read_safetensors(reference_file("augmentations.safetensors"));
  at::Tensor colour = torchvision.at("colour");
};

TEST_F(Augmentations, RandAugmentGivesTorchvisionsOutcomesAsOften) {
  expect_outcomes("colour.rand", "{type: rand_augment, num_ops: 1}");
  expect_outcomes("floats.rand", "{type: rand_augment, num_ops: 1, fill: [0.25, 0.5, 1]}", 1e-6);
  expect_outcomes("grey.bilinear",
                  "{type: rand_augment, num_ops: 1, magnitude: 20, interpolation: bilinear, fill: 0.4}",
                  1.01 / 255);
}

TEST_F(Augmentations, RandAugmentDrawsTwoOperationsIndependently) {
  const auto untouched = draws(colour, "rand_augment", 4000).eq(pixels("colour")).flatten(1).all(1).sum();
  EXPECT_NEAR(untouched.item<double>(), 4000.0 / (14 * 14), 15);
}

TEST_F(Augmentations, EqualizeFloatsByTheirBytes) {
  const at::Tensor results = draws(pixels("grey_floats"), "{type: rand_augment, num_ops: 1}", 200);
  EXPECT_TRUE(results.eq(pixels("grey_floats.equalized")).flatten(1).all(1).any().item<bool>());
}

TEST_F(Augmentations, TrivialAugmentGivesTorchvisionsOutcomesAsOften) {
  expect_outcomes("grey.trivial", "{type: trivial_augment, num_magnitude_bins: 4}");
  EXPECT_TRUE(draws(colour, "trivial_augment", 20).equal(draws(colour, "trivial_augment_wide", 20)));
}

TEST_F(Augmentations, ColorJitterGivesTorchvisionsValuesInEveryOrder) {
  const std::string two = "{type: color_jitter, contrast: [0.6, 0.6], hue: [-0.2, -0.2]";
  expect_outcomes("floats.jitter", two + "}", 1e-5);
  expect_outcomes("colour.jitter", two + ", brightness: [1.3, 1.3], saturation: [1.7, 1.7]}");
  EXPECT_TRUE(draws(colour, "color_jitter", 1)[0].equal(pixels("colour")));
}

TEST_F(Augmentations, ColorJitterDrawsItsFactorsEvenly) {
  const auto expect_even = [&](const std::string& range, double low, double high) {
    const at::Tensor factors =
        4 * draws(at::full({1, 1, 1}, 0.25), "{type: color_jitter, brightness: " + range + "}");
    EXPECT_TRUE(is_close(factors.flatten().msort(), at::linspace(low, high, kDraws), 0.04)) << range;
  };
  expect_even("0.4", 0.6, 1.4);
  expect_even("1.5", 0, 2.5);
  expect_even("[2, 3]", 2, 3);
}

TEST_F(Augmentations, TurnImagesGrey) {
  const at::Tensor grey = pixels("colour.grayscale");
  EXPECT_TRUE(is_close(draws(colour, "grayscale", 2)[1], grey, 0));
  EXPECT_TRUE(is_close(draws(pixels("floats"), "grayscale", 2)[1], pixels("floats.grayscale"), 0));
  for (const at::Tensor& image : {colour, torchvision.at("colour.grayscale")}) {
    EXPECT_TRUE(
        is_close(draws(image, "{type: grayscale, num_output_channels: 3}", 2)[1], grey.repeat({3, 1, 1}), 0));
  }
  EXPECT_NEAR(draws(colour, "random_grayscale").eq(grey).flatten(1).all(1).sum().item<double>(), 200, 50);
}

TEST_F(Augmentations, EraseBoxesLikeTorchvisions) {
  const at::Tensor erased = draws(at::ones({1, 12, 24}), "random_erasing", 8000).squeeze(1).eq(0);
  const at::Tensor boxes = erased.index({erased.flatten(1).any(1)});
  EXPECT_NEAR(boxes.size(0), 4000, 180);
  const at::Tensor rows = boxes.any(2).to(at::kInt);
  const at::Tensor columns = boxes.any(1).to(at::kInt);
  EXPECT_TRUE(boxes.flatten(1).sum(1).equal(rows.sum(1) * columns.sum(1)));
  const at::Tensor sides =
      at::stack({rows.argmax(1), columns.argmax(1), rows.sum(1), columns.sum(1)}).to(at::kFloat);
  EXPECT_TRUE(is_close(at::stack({sides.mean(1), sides.std(1)}), torchvision.at("erased_boxes"), 0.03));
}

TEST_F(Augmentations, EraseWithValuesOrNoise) {
  const at::Tensor black = at::zeros({3, 12, 12}, at::kByte);
  const at::Tensor filled = draws(black, "{type: random_erasing, p: 1, value: [1, 0.2, 0.4]}", 1)[0];
  EXPECT_TRUE(is_close(filled, filled[0] * at::tensor({1.0F, 0.2F, 0.4F}).view({3, 1, 1})));
  EXPECT_GT(filled.sum().item<float>(), 0);
  EXPECT_EQ(draws(black, "{type: normalize, mean: 0, std: 1}, {type: random_erasing, value: -2}")
                .min()
                .item<float>(),
            -2);

  const at::Tensor noisy = draws(black, "{type: random_erasing, p: 1, value: random}", 200);
  const at::Tensor noise = noisy.masked_select(noisy.ne(0));
  EXPECT_NEAR(noise.mean().item<float>(), 0, 0.04);
  EXPECT_NEAR(noise.std().item<float>(), 1, 0.04);
}

TEST_F(Augmentations, DoNotDependOnTheBatchAndTakeAnySize) {
  for (const int64_t side : {1, 2, 9}) {
    const auto dataset = dataset_of(
        {{"inputs", colour.narrow(1, 0, side).narrow(2, 0, side).repeat({100, 1, 1, 1})}},
        "transforms: [{type: color_jitter, hue: 0.1}, {type: trivial_augment, interpolation: bilinear}, "
        "rand_augment, random_grayscale, {type: random_erasing, value: random}]");
    const at::Tensor together = whole(dataset).at("inputs");
    for (int64_t index = 0; index < 100; ++index) {
      EXPECT_TRUE(dataset->batch({&index, 1}, RandomKey(), c10::kCPU).at("inputs")[0].equal(together[index]));
    }
  }
}

TEST_F(Augmentations, OfColoursNeedPixelsFrom0To1) {
  for (const std::string type :
       {"color_jitter", "rand_augment", "trivial_augment", "grayscale", "random_grayscale"}) {
    EXPECT_THAT(mistake_in("{type: normalize, mean: 0, std: 1}, horizontal_flip, " + type),
                HasSubstr("transforms.2: " + type + " needs pixels in [0, 1], but comes after normalize"));
    EXPECT_THAT(mistake_of({{"inputs", at::full({1, 3, 4, 4}, 200.0)}}, "transforms: " + type),
                HasSubstr("values from 200 to 200"));
    EXPECT_THAT(mistake_of({{"inputs", at::ones({1, 2, 4, 4})}}, "transforms: " + type),
                HasSubstr("1 or 3 channels, not 2"));
  }
}

TEST_F(Augmentations, RefuseUnsoundKeys) {
  const std::map<std::string, std::string> refusals = {
      {"color_jitter, hue: 0.6", "at most 0.5"},
      {"color_jitter, hue: -0.1", "not negative"},
      {"color_jitter, contrast: [2, 1]", "[min, max]"},
      {"color_jitter, contrast: []", "[min, max]"},
      {"rand_augment, magnitude: 31", "below num_magnitude_bins"},
      {"rand_augment, num_magnitude_bins: 5", "magnitude is 9"},
      {"rand_augment, fill: 128", "pixels are in [0, 1]"},
      {"trivial_augment, fill: [0, 1]", "'fill' has 2 values"},
      {"trivial_augment, interpolation: bicubic", "bilinear"},
      {"grayscale, num_output_channels: 2", "1 or 3"},
      {"random_erasing, p: 0, value: 255", "pixels are in [0, 1]"},
      {"random_erasing, value: noise", "expected a number"},
      {"random_erasing, scale: [0.5, 0.1]", "[min, max]"}};
  for (const auto& [keys, message] : refusals) {
    EXPECT_THAT(mistake_in("{type: " + keys + "}"), HasSubstr(message)) << keys;
  }
}

}  // namespace
}  // namespace retort::testing
