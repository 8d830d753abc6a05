#include <atomic>

#include "data/loader.h"
#include "tests/data/fixture.h"

namespace retort::testing {
namespace {

// Counts its batches, and fails at sample 7.
class Probe : public Dataset {
 public:
  void load() override {}
  DataInfo info() const override { return {1000, {}}; }
  uint64_t fingerprint() const override { return 0; }

  Batch batch(std::span<const int64_t> indices, RandomKey /*epoch_key*/,
              c10::Device /*device*/) const override {
    ++batches;
    if (indices[0] == 7) {
      throw Mistake("sample 7 is damaged");
    }
    return {};
  }

  mutable std::atomic<int> batches = 0;
};

class Loading : public DataTest {
 public:
  std::shared_ptr<Dataset> augmented(int64_t count, int64_t side) {
    return dataset_of(
        {{"inputs", at::randint(256, {count, 3, side, side}, RandomKey().generator(), at::kByte)}},
        "transforms: [{type: random_crop, size: 6, padding: 2}, horizontal_flip,"
        " {type: normalize, mean: 0.5, std: 0.2}]");
  }

  Loader shuffled(int64_t workers, uint64_t seed = 0, int64_t batch_size = 4) const {
    return {dataset, {.batch_size = batch_size, .shuffle = true, .workers = workers}, RandomKey(seed)};
  }

  std::shared_ptr<Dataset> dataset = augmented(22, 6);
};

// The next batches, joined.
Batch take(Loader& loader, int64_t count) {
  Batch joined = loader.next();
  for (int64_t taken = 1; taken < count; ++taken) {
    for (const auto& [name, tensor] : loader.next()) {
      joined[name] = at::cat({joined[name], tensor});
    }
  }
  return joined;
}

Batch next_epoch(Loader& loader) { return take(loader, loader.batches_per_epoch()); }

at::Tensor inputs_by_id(const Batch& batch) {
  return batch.at("inputs").index_select(0, batch.at("ids").argsort());
}

bool same(const Batch& one, const Batch& other) {
  return one.at("ids").equal(other.at("ids")) && one.at("inputs").equal(other.at("inputs"));
}

TEST_F(Loading, GivesTheSameBatchesWithAnyNumberOfWorkers) {
  Loader alone = shuffled(0);
  const Batch expected = take(alone, 20);
  for (const int64_t workers : {1, 4}) {
    Loader loader = shuffled(workers);
    EXPECT_TRUE(same(take(loader, 20), expected)) << workers;
  }
}

TEST_F(Loading, ChangesOrderAndAugmentationWithTheEpochAndTheSeed) {
  Loader loader = shuffled(0);
  Loader reseeded = shuffled(0, 1);
  const Batch first = next_epoch(loader);
  for (const Batch& other : {next_epoch(loader), next_epoch(reseeded)}) {
    EXPECT_THAT(values_of(other.at("ids")), ::testing::UnorderedElementsAreArray(values_of(at::arange(22))));
    EXPECT_FALSE(other.at("ids").equal(first.at("ids")));
    EXPECT_FALSE(inputs_by_id(other).equal(inputs_by_id(first)));
  }
}

TEST_F(Loading, AugmentsASampleAlikeInAnyBatch) {
  Loader by_four = shuffled(0);
  Loader by_seven = shuffled(2, 0, 7);
  Loader in_order(dataset, {.batch_size = 100}, RandomKey(0));
  const Batch epoch = next_epoch(by_four);
  EXPECT_TRUE(same(next_epoch(by_seven), epoch));
  EXPECT_TRUE(in_order.next().at("inputs").equal(inputs_by_id(epoch)));
}

TEST_F(Loading, ShufflesIntoEveryOrderEquallyOften) {
  Loader loader(augmented(3, 6), {.shuffle = true}, RandomKey(0));
  std::map<std::vector<int64_t>, int> counts;
  for (int epoch = 0; epoch < 3000; ++epoch) {
    ++counts[values_of(loader.next().at("ids"))];
  }
  EXPECT_EQ(counts.size(), 6);
  for (const auto& [order, count] : counts) {
    EXPECT_NEAR(count, 500, 80);
  }
}

TEST_F(Loading, KeepsOrDropsTheShortBatch) {
  Loader keeping(dataset, {.batch_size = 10}, RandomKey());
  Loader dropping(dataset, {.batch_size = 10, .drop_last = true}, RandomKey());
  EXPECT_EQ(values_of(next_epoch(keeping).at("ids")), values_of(at::arange(22)));
  EXPECT_EQ(values_of(take(dropping, 4).at("ids")), values_of(at::arange(20).repeat(2)));
  EXPECT_THAT(mistake_from([&] { Loader(dataset, {.batch_size = 23, .drop_last = true}, RandomKey()); }),
              HasSubstr("22 samples do not fill one batch of 23"));
}

TEST_F(Loading, SeeksToWhereAnUnbrokenRunWouldBe) {
  Loader unbroken = shuffled(0);
  take(unbroken, 2 * 6 + 5);
  const Batch expected = take(unbroken, 3);
  for (const int64_t workers : {0, 3}) {
    Loader loader = shuffled(workers);
    take(loader, 30);
    loader.seek(2, 5);
    EXPECT_TRUE(same(take(loader, 3), expected)) << workers;
  }
}

TEST_F(Loading, ReplaysNothingAndRunsOnlyALittleAhead) {
  for (const int64_t workers : {0, 2}) {
    const auto probe = std::make_shared<Probe>();
    {
      Loader loader(probe, {.batch_size = 1, .workers = workers}, RandomKey());
      loader.seek(1'000'000, 500);
      loader.next();
    }
    EXPECT_LE(probe->batches, 1 + 2 * workers);
  }
}

TEST_F(Loading, ThrowsAWorkersErrorAtItsBatch) {
  Loader loader(std::make_shared<Probe>(), {.batch_size = 1, .workers = 4}, RandomKey());
  take(loader, 7);
  EXPECT_EQ(mistake_from([&] { loader.next(); }), "sample 7 is damaged");
}

TEST_F(Loading, StartsNoThreadsBeyondItsWorkers) {
  const auto count_threads = [] { return std::distance(fs::directory_iterator("/proc/self/task"), {}); };
  Loader loader(augmented(1024, 32), {.batch_size = 512, .workers = 2}, RandomKey());
  const auto before = count_threads();
  for (int batch = 0; batch < 8; ++batch) {
    loader.next();
  }
  EXPECT_LE(count_threads(), before);
}

}  // namespace
}  // namespace retort::testing
