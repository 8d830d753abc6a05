#include <ATen/ATen.h>

#include <set>

#include "core/random.h"
#include "tests/support/expectations.h"

namespace retort::testing {
namespace {

// A change here would change the data order of every run that is resumed.
TEST(RandomKey, IsSplitMix64) {
  EXPECT_EQ(RandomKey(1234567).bits(), 6457827717110365317U);  // The published sequences' first values.
  EXPECT_EQ(RandomKey(0).bits(), 0xe220a8397b1dcdafU);
  // Computed with Python's integers.
  EXPECT_EQ(RandomKey(7).child("train").child(3).bits(), 0xe5f9eb19774c5bbeU);
}

TEST(RandomKey, DifferentPathsGiveDifferentKeys) {
  std::set<uint64_t> seen;
  for (int seed = 0; seed < 20; ++seed) {
    const RandomKey root(seed);
    for (int index = 0; index < 400; ++index) {
      EXPECT_TRUE(seen.insert(root.child(index / 20).child(index % 20).bits()).second);
    }
    for (const RandomKey key : {root, root.child('a'), root.child(""), root.child("a"), root.child("ab"),
                                root.child("ba"), root.child("a").child("b")}) {
      EXPECT_TRUE(seen.insert(key.bits()).second);
    }
  }
}

TEST(RandomKey, GeneratorsRepeatAndLeaveTheGlobalOneAlone) {
  at::manual_seed(1);
  const at::Tensor expected = at::rand(4);
  at::manual_seed(1);
  const at::Tensor first = at::randn(3, RandomKey(5).generator());
  EXPECT_TRUE(at::equal(at::rand(4), expected));
  at::randn(1);  // Leaves a spare normal value in the global generator.
  EXPECT_TRUE(at::equal(at::randn(3, RandomKey(5).generator()), first));
  EXPECT_FALSE(at::equal(at::randn(3, RandomKey(6).generator()), first));
}

TEST(RandomStream, PairsOfDrawsAreUniform) {
  RandomStream stream(RandomKey(0));
  std::array<double, 100> counts{};
  for (int draw = 0; draw < 100'000; ++draw) {
    const int64_t row = stream.below(10);
    ++counts.at(10 * row + static_cast<int64_t>(10 * stream.uniform()));
  }
  double chi_squared = 0;
  for (const double count : counts) {
    chi_squared += (count - 1000) * (count - 1000) / 1000;
  }
  EXPECT_NEAR(chi_squared, 99, 45);  // 99 degrees of freedom give a standard deviation of 14.
}

}  // namespace
}  // namespace retort::testing
