#include "data/image_dataset.h"
#include "tests/data/image_fixture.h"

namespace retort::testing {
namespace {

class ImagePixels : public ImageTest {
 public:
  // As many samples as `copies`, from a file and from its pixels in memory.
  at::Tensor from_file(const fs::path& file, const std::string& keys = {}, int64_t copies = 1) const {
    std::string rows = "path\n";
    for (int64_t copy = 0; copy < copies; ++copy) {
      rows += file.string() + "\n";
    }
    return whole(table(rows, keys)).at("inputs");
  }

  at::Tensor from_memory(const at::Tensor& pixels, const std::string& keys, int64_t copies = 1) {
    return whole(dataset_of({{"inputs", pixels.expand({copies, -1, -1, -1}).contiguous()}}, keys))
        .at("inputs");
  }

  std::string mistake_in(const std::string& bytes, const std::string& keys = {}) const {
    return mistake_from([&] { from_file(scratch.write("bad.jpg", bytes), keys); });
  }

  bool can_read(const std::string& name) const {
    return !mistake_from([&] { from_file(reference_image(name)); }).contains("this build cannot read WebP");
  }

  NamedTensors pillow = read_safetensors(reference_image("decoded.safetensors"));
  NamedTensors torchvision = read_safetensors(reference_image("resized.safetensors"));
  fs::path photo = reference_image("colour_420.jpg");
  at::Tensor photo_pixels = pillow.at("colour_420.jpg");
};

TEST_F(ImagePixels, AreThoseOfPillowInEveryForm) {
  ASSERT_EQ(pillow.size(), 23);
  for (const auto& [name, pixels] : pillow) {
    if (can_read(name)) {
      EXPECT_TRUE(is_close(from_file(reference_image(name))[0], pixels / 255, 0)) << name;
    }
  }
  EXPECT_TRUE(is_close(from_file(photo, "channels: 1")[0], torchvision.at("grey") / 255, 0));
}

TEST_F(ImagePixels, StayAsStoredUnlessTurnedUpright) {
  EXPECT_TRUE(is_close(from_file(reference_image("turned_6.jpg"), "upright: false")[0],
                       pillow.at("turned_6.jpg").rot90(1, {1, 2}) / 255, 0));
}

TEST_F(ImagePixels, AreResizedToTorchvisionsBytes) {
  const std::map<std::string, std::string> chains = {
      {"shorter_side", "{type: resize, size: 12}"},
      {"max_size", "{type: resize, size: 12, max_size: 14}"},
      {"cubic_down", "{type: resize, size: [9, 20], interpolation: bicubic}"},
      {"cubic_up",
       "{type: resize, size: [40, 70], interpolation: bicubic}, {type: center_crop, size: [37, 9]}"},
      {"nearest", "{type: resize, size: [14, 6], interpolation: nearest}"},
      {"down_first", "{type: resize, size: [6, 45], interpolation: bicubic}"},
      {"one_axis", "{type: resize, size: [35, 4]}"},
      {"resize_crop", "{type: resize, size: 24, antialias: true}, {type: center_crop, size: 15}"},
      {"crop_resize_twice",
       "{type: center_crop, size: [20, 33]}, {type: resize, size: 25},"
       " {type: resize, size: 8, interpolation: bicubic}"},
      {"pad_resize", "{type: pad, padding: 3}, {type: resize, size: 10}"},
      {"middle_for_want_of_a_draw",
       "{type: random_resized_crop, size: 10, scale: [1, 1], ratio: [0.5, 0.6]}"}};
  for (const auto& [name, chain] : chains) {
    const std::string keys = "transforms: [" + chain + "]";
    EXPECT_TRUE(is_close(from_file(photo, keys)[0], torchvision.at(name) / 255, 0)) << name;
    EXPECT_TRUE(is_close(from_memory(photo_pixels, keys)[0], torchvision.at(name) / 255, 0)) << name;
  }
}

TEST_F(ImagePixels, AreResizedAsFloatsLikeTorchvisionsTensors) {
  EXPECT_TRUE(is_close(from_memory(photo_pixels / 255, "transforms: {type: resize, size: [9, 13]}")[0],
                       torchvision.at("floats_bilinear")));
  EXPECT_TRUE(is_close(
      from_memory(photo_pixels / 255, "transforms: {type: resize, size: [5, 60], interpolation: bicubic}")[0],
      torchvision.at("floats_bicubic")));
}

TEST_F(ImagePixels, AreTheSameWhenOnlyAPartIsDecoded) {
  for (const char* chain :
       {"{type: random_crop, size: [2, 3]}",
        "{type: random_resized_crop, size: 7, interpolation: bicubic}, horizontal_flip",
        "{type: resize, size: 19}, {type: random_crop, size: 6}, {type: normalize, mean: 0.5, std: 0.2}",
        "{type: random_crop, size: 5}, rand_augment, {type: normalize, mean: 0, std: 2}, random_erasing",
        "vertical_flip, {type: random_crop, size: 9, padding: 2}, {type: random_resized_crop, size: 4}"}) {
    const std::string keys = fmt::format("transforms: [{}]", chain);
    for (const auto& [name, pixels] : pillow) {
      if (can_read(name)) {
        EXPECT_TRUE(is_close(from_file(reference_image(name), keys, 100), from_memory(pixels, keys, 100), 0))
            << name << " " << chain;
      }
    }
  }
}

// Each pixel holds its own row and column, so the corners of a result tell what was cut out.
TEST_F(ImagePixels, AreCroppedWithTheAreasAndShapesAskedFor) {
  const at::Tensor places = at::stack(at::meshgrid({at::arange(100), at::arange(100)}, "ij")).to(at::kByte);
  const at::Tensor crops =
      from_memory(places,
                  "transforms: {type: random_resized_crop, size: 100, scale: [0.1, 0.4], ratio: [0.5, 2],"
                  " interpolation: nearest}",
                  500)
          .flatten(2)
          .mul(255);
  const at::Tensor firsts = crops.select(2, 0);
  const at::Tensor sides = crops.select(2, -1) - firsts + 1;
  const auto expect_uniform = [](const at::Tensor& values, double least, double most) {
    const at::Tensor shares = (std::get<0>(values.sort()) - least) / (most - least);
    EXPECT_LT((shares - at::linspace(0, 1, 500)).abs().max().item<double>(), 0.08);
  };
  expect_uniform(sides.prod(1), 1000, 4000);
  expect_uniform((sides.select(1, 1) / sides.select(1, 0)).log2(), -1, 1);
  expect_uniform((firsts / (100 - sides)).select(1, 0), 0, 1);
  expect_uniform((firsts / (100 - sides)).select(1, 1), 0, 1);
}

TEST_F(ImagePixels, RefuseChainsThatMakeNoSense) {
  const auto mistake_with = [&](const std::string& transform) {
    return mistake_from([&] { from_file(photo, "transforms: " + transform); });
  };
  EXPECT_THAT(mistake_with("[{type: normalize, mean: 128, std: 1}]"),
              AllOf(HasSubstr("transforms.0"), HasSubstr("in [0, 1]")));
  EXPECT_THAT(mistake_with("[{type: normalize, mean: 0, std: 1}, rand_augment]"),
              HasSubstr("comes after normalize"));
  EXPECT_THAT(mistake_with("{type: resize, size: 8, max_size: 8}"), HasSubstr("must be larger"));
  EXPECT_THAT(mistake_with("{type: resize, size: 8, antialias: false}"), HasSubstr("cannot be turned off"));
  EXPECT_THAT(mistake_with("{type: random_resized_crop, size: 8, scale: [1, 0.5]}"),
              HasSubstr("smaller value"));
  EXPECT_THAT(mistake_with("{type: random_resized_crop, size: 8, scale: [8, 100]}"), HasSubstr("shares"));
  EXPECT_THAT(mistake_with("[{type: resize, size: [1, 8000]}, {type: resize, size: 8000}]"),
              HasSubstr("passes the limit"));
  EXPECT_THAT(
      mistake_with("[{type: center_crop, size: 40}]"),
      AllOf(HasSubstr("transforms.0"), HasSubstr("colour_420.jpg"), HasSubstr("does not fit in a 35x51")));
}

TEST_F(ImagePixels, NameAFileThatIsCutShortWhateverTheCrop) {
  for (const char* name : {"colour_444.jpg", "progressive.jpg", "alpha.png", "lossy.webp"}) {
    const std::string bytes = read_file(reference_image(name));
    for (size_t length = 0; length + 20 < bytes.size() && can_read(name); length += 37) {
      EXPECT_THAT(
          mistake_in(bytes.substr(0, length), "transforms: {type: center_crop, size: 1}"),
          AllOf(HasSubstr("cannot read the image"), HasSubstr("bad.jpg"), HasSubstr("skip_unreadable")))
          << name << " " << length;
    }
  }
}

TEST_F(ImagePixels, NameAFileThatIsDamaged) {
  std::string jpeg = read_file(photo);
  EXPECT_EQ(mistake_in(jpeg + "a trailer"), "no mistake");
  EXPECT_THAT(mistake_in(jpeg.erase(jpeg.size() - 400, 300)), HasSubstr("Corrupt JPEG data"));
  std::string png = read_file(reference_image("alpha.png"));
  png[png.size() / 2] ^= 1;
  EXPECT_THAT(mistake_in(png), HasSubstr("IDAT"));
  EXPECT_THAT(mistake_in("<html>404</html>"), HasSubstr("not a JPEG, PNG or WebP image"));
}

TEST_F(ImagePixels, RefuseAHugeImageByItsHeader) {
  std::string jpeg = read_file(photo);
  EXPECT_THAT(mistake_in(jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, "\xEA\x60\xEA\x60")),
              HasSubstr("at 60000x60000 it passes the limit of 120000000 pixels"));
}

TEST_F(ImagePixels, ComeFromGivenFilesInTheirOrder) {
  draw("b.png", 20, 6);
  draw("a.png", 10, 9);
  const auto dataset = dataset_of_image_files({scratch / "b.png", scratch / "a.png"},
                                              from_yaml<retort::Transforms>("{type: resize, size: 3}"), 1);
  EXPECT_THAT(shades_of(dataset), ElementsAre(20, 10));
  EXPECT_THAT(whole(dataset).at("inputs").sizes(), ElementsAre(2, 1, 3, 3));
  EXPECT_FALSE(whole(dataset).contains("labels"));
}

}  // namespace
}  // namespace retort::testing
