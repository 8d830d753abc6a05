#include "data/paired_dataset.h"

#include <ATen/ATen.h>

#include "data/sending.h"

namespace retort {
namespace {

// The samples that stand at `places` when the dataset goes round and round. It starts at a random one, so
// that a last, short lap favours none.
Batch batch_in_laps(const Dataset& dataset, std::span<const int64_t> places, RandomKey key) {
  struct Lap {
    int64_t number = 0;
    std::vector<int64_t> samples = {};
    std::vector<int64_t> rows = {};
    Batch batch = {};
  };
  const int64_t size = dataset.info().size;
  const int64_t start = RandomStream(key.child("start")).below(size);
  std::vector<Lap> laps;
  for (const auto& [row, place] : std::views::enumerate(places)) {
    const auto found = std::ranges::find(laps, place / size, &Lap::number);
    Lap& lap = found != laps.end() ? *found : laps.emplace_back(place / size);
    lap.samples.push_back((start + place) % size);
    lap.rows.push_back(row);
  }
  for (Lap& lap : laps) {
    lap.batch = dataset.batch(lap.samples, key.child(lap.number), c10::kCPU);
  }
  if (laps.size() == 1) {
    return laps.front().batch;
  }
  const at::Tensor order =
      at::tensor(laps | std::views::transform(&Lap::rows) | std::views::join | std::ranges::to<std::vector>())
          .argsort();
  Batch batch = laps.front().batch;
  for (auto& [name, tensor] : batch) {
    std::vector<at::Tensor> parts;
    parts.reserve(laps.size());
    for (const Lap& lap : laps) {
      parts.push_back(lap.batch.at(name));
    }
    tensor = at::cat(parts).index_select(0, order);
  }
  return batch;
}

class PairedDataset : public Dataset {
 public:
  PairedDataset(std::shared_ptr<Dataset> first, std::shared_ptr<Dataset> second, std::string entry)
      : first_(std::move(first)), second_(std::move(second)), entry_(std::move(entry)) {
    for (const auto& dataset : {first_, second_}) {
      if (dataset->batch(std::array<int64_t, 1>{0}, RandomKey(), c10::kCPU).contains("mask")) {
        throw Mistake("datasets whose samples have a mask cannot be drawn from together");
      }
    }
  }

  void load() override {}
  std::vector<std::string> class_names() const override { return first_->class_names(); }
  Transforms transforms() const override { return first_->transforms(); }
  bool is_slow() const override { return first_->is_slow() || second_->is_slow(); }
  uint64_t fingerprint() const override { return first_->fingerprint() ^ second_->fingerprint(); }

  DataInfo info() const override {
    DataInfo info = first_->info();
    info.size = std::max(info.size, second_->info().size);
    return info;
  }

  Batch batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const override {
    Batch batch = batch_in_laps(*first_, indices, epoch_key);
    batch[entry_] = batch_in_laps(*second_, indices, epoch_key.child(entry_)).at("inputs");
    return send_all_to(device, std::move(batch));
  }

 private:
  std::shared_ptr<Dataset> first_;
  std::shared_ptr<Dataset> second_;
  std::string entry_;
};

}  // namespace

std::shared_ptr<Dataset> paired(std::shared_ptr<Dataset> first, std::shared_ptr<Dataset> second,
                                std::string entry) {
  return std::make_shared<PairedDataset>(std::move(first), std::move(second), std::move(entry));
}

}  // namespace retort
