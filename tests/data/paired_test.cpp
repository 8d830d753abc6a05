#include <set>

#include "data/paired_dataset.h"
#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

using ::testing::AnyOf;
using ::testing::Each;

class Pairing : public DataTest {
 public:
  // Each sample's input and label are its index.
  std::shared_ptr<Dataset> counting(int64_t count) {
    return dataset_of(
        {{"inputs", at::arange(count, at::kFloat).unsqueeze(1)}, {"labels", at::arange(count)}});
  }
};

TEST_F(Pairing, DrawsAllOfBothSetsAsEvenlyAsTheirSizesAllow) {
  for (const auto& [first, second] : {std::pair{7, 7}, {3, 11}, {11, 3}, {1, 4}}) {
    const int size = std::max(first, second);
    const Batch batch = whole(paired(counting(first), counting(second), "other"));
    EXPECT_EQ(values_of(batch.at("labels")), values_of(batch.at("inputs")));
    EXPECT_EQ(values_of(batch.at("ids")), values_of(batch.at("inputs")));
    for (const auto& [entry, count] : {std::pair{"inputs", first}, {"other", second}}) {
      ASSERT_EQ(batch.at(entry).size(0), size);
      EXPECT_THAT(values_of(batch.at(entry).flatten().to(at::kLong).bincount({}, count)),
                  Each(AnyOf(size / count, (size + count - 1) / count)));
    }
  }
}

TEST_F(Pairing, FavoursNoSampleAndNoPairOverTheEpochs) {
  const auto dataset = paired(counting(4), counting(3), "other");
  at::Tensor meetings = at::zeros({12}, at::kLong);
  for (uint64_t epoch = 0; epoch < 300; ++epoch) {
    const Batch batch = whole(dataset, RandomKey(epoch));
    meetings += (batch.at("inputs") * 3 + batch.at("other")).flatten().to(at::kLong).bincount({}, 12);
  }
  // 100 of each are expected, give or take 8.
  EXPECT_THAT(values_of(meetings), Each(AllOf(::testing::Gt(65), ::testing::Lt(135))));
}

TEST_F(Pairing, AugmentsEachLapAnewAndTheSameInAnyBatch) {
  const auto image = dataset_of({{"inputs", at::arange(64, at::kFloat).view({1, 1, 8, 8})}},
                                "transforms: [{type: random_crop, size: 4}]");
  const auto dataset = paired(counting(9), image, "other");
  const Batch all = whole(dataset, RandomKey(3));
  EXPECT_GT(std::ranges::to<std::set>(values_of(all.at("other").amin({1, 2, 3}))).size(), 3);
  const std::vector<int64_t> places{8, 2, 5};
  for (const auto& [name, tensor] : dataset->batch(places, RandomKey(3), c10::kCPU)) {
    EXPECT_TRUE(tensor.equal(all.at(name).index({at::tensor(places)}))) << name;
  }
}

TEST_F(Pairing, KeepsTheRowsOfABatchThatCrossesLapsInOrder) {
  const auto dataset = paired(counting(3), counting(10), "other");
  const Batch all = whole(dataset);
  const std::vector<int64_t> places{9, 0, 4, 2, 7, 5};
  for (const auto& [name, tensor] : dataset->batch(places, RandomKey(), c10::kCPU)) {
    EXPECT_TRUE(tensor.equal(all.at(name).index({at::tensor(places)}))) << name;
  }
}

TEST_F(Pairing, RefusesSamplesWithAMask) {
  const auto masked =
      dataset_of({{"inputs", at::ones({2, 3}, at::kLong)}, {"mask", at::ones({2, 3}, at::kBool)}});
  EXPECT_THAT(mistake_from([&] { paired(counting(2), masked, "other"); }), HasSubstr("have a mask"));
}

}  // namespace
}  // namespace retort::testing
