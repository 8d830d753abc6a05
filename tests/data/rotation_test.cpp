#include <numbers>

#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

class RandomRotation : public DataTest {
 public:
  static constexpr int64_t kDraws = 2000;

  at::Tensor draws(const at::Tensor& image, const std::string& keys, int64_t count) {
    const at::Tensor copies = image.expand({count, -1, -1, -1}).contiguous();
    return whole(dataset_of({{"inputs", copies}}, "transforms: [{type: random_rotation, " + keys + "}]"))
        .at("inputs");
  }

  // In degrees, anticlockwise, and in rising order. They are read off a ramp that rises to the right.
  at::Tensor drawn_angles(const std::string& degrees) {
    const at::Tensor ramp = at::linspace(0, 1, 5).expand({1, 5, 5});
    const at::Tensor turned = draws(ramp, "interpolation: bilinear, degrees: " + degrees, kDraws);
    const auto rise_to = [&](int64_t row, int64_t column) {
      return turned.index({"...", 0, row, column}) - 0.5;
    };
    return (at::atan2(rise_to(1, 2), rise_to(2, 3)) * 180 / std::numbers::pi).msort();
  }
};

TEST_F(RandomRotation, TurnsAsTorchvisionDoes) {
  const NamedTensors torchvision = read_safetensors(reference_file("rotations.safetensors"));
  const std::map<std::string, std::string> modes{
      {"nearest", ""}, {"bilinear", "interpolation: bilinear, fill: [0.25, 0.5, 1]"}};
  for (const auto& [mode, keys] : modes) {
    const NamedTensors by_angle = strip_prefix(torchvision, mode);
    ASSERT_FALSE(by_angle.empty());
    for (const auto& [angle, expected] : by_angle) {
      const at::Tensor turned =
          draws(torchvision.at("image"), fmt::format("degrees: [{0}, {0}], {1}", angle, keys), 1);
      EXPECT_TRUE(is_close(turned[0], expected)) << mode << " " << angle;
    }
  }
}

TEST_F(RandomRotation, DrawsEachImagesAngleEvenly) {
  const auto expect_even = [&](const std::string& degrees, double low, double high) {
    const at::Tensor shares = (drawn_angles(degrees) - low) / (high - low);
    EXPECT_TRUE(is_close(shares, at::linspace(0, 1, kDraws), 0.04)) << degrees;
    EXPECT_NEAR(shares[0].item<double>(), 0.002, 0.003) << degrees;
    EXPECT_NEAR(shares[-1].item<double>(), 0.998, 0.003) << degrees;
  };
  expect_even("30", -30, 30);
  expect_even("[5, 60]", 5, 60);
  expect_even("[-150, -100]", -150, -100);
}

TEST_F(RandomRotation, RefusesWhatIsNoRange) {
  for (const std::string degrees : {"-5", "[20, 10]", "[1, 2, 3]", "[]"}) {
    EXPECT_THAT(mistake_from([&] { drawn_angles(degrees); }), HasSubstr("two in rising order")) << degrees;
  }
}

}  // namespace
}  // namespace retort::testing
