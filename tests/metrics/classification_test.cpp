#include <gmock/gmock.h>

#include "metrics/classification.h"

namespace retort {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsNan;

TEST(Classification, MatchesACountByHand) {
  // Class 2 is guessed but labels nothing, class 3 never comes up, and the last row is padding.
  const at::Tensor labels = at::tensor({0L, 0L, 0L, 1L, 1L, -100L});
  const at::Tensor scores = at::one_hot(at::tensor({0L, 0L, 2L, 1L, 0L, 3L}), 4).to(at::kFloat);
  ClassificationTally tally(4, c10::kCPU);
  tally.add(scores.slice(0, 0, 2), labels.slice(0, 0, 2));
  tally.add(scores.slice(0, 2), labels.slice(0, 2));
  const Score score = tally.score();
  EXPECT_EQ(score.value("top1"), 60);
  EXPECT_EQ(score.value("top5"), 100);
  EXPECT_NEAR(*score.value("loss"), std::log(std::numbers::e + 3) - 0.6, 1e-6);
  EXPECT_NEAR(*score.value("macro_f1"), 100 * (2.0 / 3 + 2.0 / 3 + 0) / 3, 1e-9);
  EXPECT_NEAR(*score.value("mean_class_top1"), 100 * (2.0 / 3 + 0.5) / 2, 1e-9);
  EXPECT_THAT(score.by_class, ElementsAre(DoubleNear(200.0 / 3, 1e-9), 50, IsNan(), IsNan()));
}

TEST(Classification, ARowWithNanIsNeverRight) {
  ClassificationTally tally(2, c10::kCPU);
  tally.add(at::tensor({NAN, 0.0F, 1.0F, 0.0F}).view({2, 2}), at::tensor({0L, 0L}));
  EXPECT_EQ(tally.score().value("top1"), 50);
  EXPECT_EQ(tally.score().value("top5"), 50);
}

}  // namespace
}  // namespace retort
