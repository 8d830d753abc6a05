#include "core/random.h"
#include "tests/weights/fixtures.h"
#include "weights/averaging.h"

namespace retort::testing {
namespace {

NamedTensors average_of(const std::vector<NamedTensors>& sets) {
  Averager averager;
  for (const NamedTensors& tensors : sets) {
    averager.add(tensors);
  }
  return averager.result();
}

NamedTensors varied_tensors() {
  const at::Tensor tied = at::randn({300, 300}, RandomKey(1).generator());
  return {{"embedding", tied},
          {"head", tied},
          {"transposed", tied.t()},
          {"half", (tied * 1e4).to(at::kHalf)},
          {"double", tied.to(at::kDouble) / 3},
          {"odd", at::tensor({-0.0F, -INFINITY, 3e38F})},
          {"count", at::full({}, (int64_t{1} << 62U) + 1, at::kLong)},
          {"mask", tied > 0},
          {"empty", at::zeros({0, 2})}};
}

TEST(Averaging, CopiesAverageToTheOriginalBits) {
  const NamedTensors original = varied_tensors();
  for (const size_t copies : {1, 3, 20}) {
    EXPECT_TRUE(have_same_bits(average_of(std::vector(copies, original)), varied_tensors())) << copies;
  }
  EXPECT_TRUE(have_same_bits(original, varied_tensors()));
}

TEST(Averaging, GivesTheMeanInEachTensorsOwnType) {
  const at::Tensor values = at::randn({3, 70'000}, RandomKey(2).generator());
  const auto set = [&](int index, int64_t count) {
    return NamedTensors{{"weight", values[index]}, {"count", at::tensor(count)}};
  };
  const NamedTensors mean = average_of({set(0, 10), set(1, 20), set(2, 41)});
  EXPECT_TRUE(is_close(mean.at("weight"), values.to(at::kDouble).mean(0).to(at::kFloat), 1e-7));
  EXPECT_TRUE(have_same_bits({{"count", mean.at("count")}}, {{"count", at::tensor(int64_t{24})}}));
}

TEST(Averaging, RefusesSetsThatDiffer) {
  const auto refusal = [](const NamedTensors& second) {
    return mistake_from([&] { average_of({{{"a", at::ones(2)}}, second}); });
  };
  EXPECT_THAT(refusal({}), HasSubstr("only some of the weights have 'a'"));
  EXPECT_THAT(refusal({{"a", at::ones(2)}, {"b", at::ones(2)}}), HasSubstr("have 'b'"));
  EXPECT_THAT(refusal({{"a", at::ones(1)}}), HasSubstr("Float [2] in some weights and Float [1] in others"));
  EXPECT_THAT(mistake_from([] { average_of({}); }), HasSubstr("no weights"));
}

}  // namespace
}  // namespace retort::testing
