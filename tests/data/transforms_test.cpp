#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

class Transforms : public DataTest {
 public:
  at::Tensor transformed(const at::Tensor& inputs, const std::string& chain) {
    return whole(dataset_of({{"inputs", inputs}}, "transforms: [" + chain + "]")).at("inputs");
  }

  std::string mistake_in(const std::string& chain) {
    return mistake_from([&] { transformed(images, chain); });
  }

  // Transforms many copies of one image. Every result must be one of `views`, and each about equally often.
  void expect_uniform(const std::string& chain, const std::vector<at::Tensor>& views) {
    constexpr int64_t kDraws = 4000;
    const at::Tensor results = transformed(images[0].expand({kDraws, -1, -1, -1}).contiguous(), chain);
    const double expected = kDraws / static_cast<double>(views.size());
    int64_t total = 0;
    for (const at::Tensor& view : views) {
      const auto count = results.eq(view).flatten(1).all(1).sum().item<int64_t>();
      EXPECT_NEAR(count, expected, 4 * std::sqrt(expected)) << chain;
      total += count;
    }
    EXPECT_EQ(total, kDraws) << chain;
  }

  NamedTensors torchvision = read_safetensors(reference_file("transforms.safetensors"));
  at::Tensor images = torchvision.at("images");
  at::Tensor pixels = torchvision.at("plain");
};

std::vector<at::Tensor> all_crops(const at::Tensor& image, int64_t height, int64_t width) {
  return image.unfold(1, height, 1).unfold(2, width, 1).flatten(1, 2).unbind(1);
}

TEST_F(Transforms, GiveTorchvisionsBitsFromBytesAndFromFloats) {
  const std::string normalize = "{type: normalize, mean: [0.4, 0.5, 0.6], std: [0.2, 0.25, 0.3]}";
  const std::map<std::string, std::string> chains = {
      {"plain", "{type: horizontal_flip, p: 0}"},
      {"pad_all", "{type: pad, padding: 2}"},
      {"pad_pair", "{type: pad, padding: [1, 2], fill: 1}"},
      {"pad_grey", "{type: pad, padding: [1, 2, 3, 0], fill: 0.5}"},
      {"pad_edge", "{type: pad, padding: [7, 1, 0, 6], padding_mode: edge}"},
      {"pad_reflect", "{type: pad, padding: [5, 1, 2, 4], padding_mode: reflect}"},
      {"pad_symmetric", "{type: pad, padding: [1, 5, 6, 2], padding_mode: symmetric}"},
      {"center_square", "{type: center_crop, size: 3}"},
      {"center_oblong", "{type: center_crop, size: [4, 5]}"},
      {"horizontal", "{type: random_horizontal_flip, p: 1}"},
      {"vertical", "{type: random_vertical_flip, p: 1}"},
      {"normalize", normalize},
      {"normalize_alike", "{type: normalize, mean: 0.3, std: 0.7}"},
      {"pad_then_normalize", "{type: pad, padding: 1}, " + normalize},
      {"normalize_then_pad",
       normalize + ", {type: pad, padding: 1, fill: -2}, {type: horizontal_flip, p: 1}"}};
  for (const auto& [name, chain] : chains) {
    EXPECT_TRUE(is_close(transformed(images, chain), torchvision.at(name), 0)) << name;
    EXPECT_TRUE(is_close(transformed(pixels, chain), torchvision.at(name), 0)) << name;
  }
}

TEST_F(Transforms, FillEachChannelWithItsOwnValue) {
  const at::Tensor padded = transformed(images, "{type: pad, padding: 1, fill: [1, 0, 0.2]}");
  EXPECT_TRUE(is_close(padded[1].flatten(1).select(1, 0), at::tensor({1.0F, 0.0F, 0.2F})));
}

TEST_F(Transforms, CropAtEveryOffsetEquallyOften) {
  expect_uniform("{type: random_crop, size: [3, 2]}", all_crops(pixels[0], 3, 2));
  expect_uniform("{type: random_crop, size: [5, 6], padding: 2}",
                 all_crops(torchvision.at("pad_all")[0], 5, 6));
  expect_uniform("{type: random_crop, size: [7, 8], padding: [5, 1, 2, 4], padding_mode: reflect}",
                 all_crops(torchvision.at("pad_reflect")[0], 7, 8));
}

TEST_F(Transforms, MayCropNothingButPadding) {
  const at::Tensor ones = at::ones({2000, 1, 1, 1});
  const at::Tensor crops = transformed(ones, "{type: random_crop, size: 1, padding: 2}");
  EXPECT_NEAR(crops.sum().item<double>(), 2000 / 25.0, 35);
}

TEST_F(Transforms, DrawIndependentlyOfEachOther) {
  expect_uniform("horizontal_flip, vertical_flip",
                 {pixels[0], pixels[0].flip(1), pixels[0].flip(2), pixels[0].flip({1, 2})});
}

TEST_F(Transforms, LeaveTheStoredSamplesAlone) {
  const auto dataset = dataset_of(
      {{"inputs", pixels}}, "transforms: [{type: vertical_flip, p: 1}, {type: normalize, mean: 1, std: 2}]");
  const at::Tensor first = whole(dataset).at("inputs").clone();
  EXPECT_TRUE(whole(dataset).at("inputs").equal(first));
}

TEST_F(Transforms, ThatDoNotFitAreMistakesAtTheirPlace) {
  EXPECT_THAT(
      mistake_in("{type: pad, padding: 1}, {type: random_crop, size: 8}"),
      AllOf(HasSubstr("test.yaml:1:"), HasSubstr("transforms.1: a 8x8 crop does not fit in a 7x8 image")));
  EXPECT_THAT(mistake_in("{type: center_crop, size: 6}"), HasSubstr("does not fit"));
  EXPECT_THAT(mistake_in("{type: normalize, mean: [0, 0], std: 1}"),
              HasSubstr("transforms.0: 'mean' has 2 values, but the images have 3 channels"));
  EXPECT_THAT(mistake_in("{type: normalize, mean: 0, std: []}"), HasSubstr("'std' has 0 values"));
  EXPECT_THAT(mistake_in("{type: pad, padding: 5, padding_mode: reflect}"), HasSubstr("at most 4 rows"));
  EXPECT_THAT(
      mistake_of({{"inputs", at::ones({4, 9}, at::kLong)}}, "transforms: [horizontal_flip]"),
      HasSubstr("transforms.0: horizontal_flip needs images, but each sample is integers of shape [9]"));
}

TEST_F(Transforms, RefuseValuesMeantForPixelsUpTo255) {
  EXPECT_THAT(mistake_in("{type: pad, padding: 1, fill: 128}"), HasSubstr("pixels are in [0, 1]"));
  EXPECT_THAT(mistake_in("{type: normalize, mean: 125.3, std: 63}"), HasSubstr("pixels are in [0, 1]"));
}

TEST_F(Transforms, RefuseUnsoundKeys) {
  EXPECT_THAT(mistake_in("{type: pad, padding: [1, 2, 3]}"), HasSubstr("expected 1, 2 or 4 values"));
  EXPECT_THAT(mistake_in("{type: pad, padding: -1}"), HasSubstr("at least 0"));
  EXPECT_THAT(mistake_in("{type: pad, padding: 1, padding_mode: reflct}"),
              HasSubstr("did you mean 'reflect'"));
  EXPECT_THAT(mistake_in("{type: pad, padding: 1, padding_mode: edge, fill: 1}"), HasSubstr("has no effect"));
  EXPECT_THAT(mistake_in("{type: random_crop, size: []}"), HasSubstr("expected 1 or 2 values"));
  EXPECT_THAT(mistake_in("{type: normalize, mean: 0, std: 0}"), HasSubstr("above 0"));
}

}  // namespace
}  // namespace retort::testing
