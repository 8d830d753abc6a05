#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <future>
#include <limits>
#include <memory>
#include <vector>

#include "data/dataset.h"

namespace c10 {
class ThreadPool;
}

namespace retort {

// One of several near-equal parts of a run of items, or some that lie side by side. The first parts are the
// larger.
struct Share {
  int64_t index = 0;
  int64_t parts = 1;
  int64_t parts_taken = 1;

  // Its first item, and how many it has.
  std::pair<int64_t, int64_t> of(int64_t items) const {
    const auto start = [&](int64_t part) { return part * (items / parts) + std::min(part, items % parts); };
    return {start(index), start(index + parts_taken) - start(index)};
  }
};

struct LoaderOptions {
  int64_t batch_size = 64;
  bool shuffle = false;
  bool drop_last = false;
  // Threads that prepare batches ahead. With 0, `next` does the work itself. The default is 0, but for a slow
  // dataset that feeds a GPU.
  std::optional<int64_t> workers = std::nullopt;
  // The part of each batch to make. Where that has no samples, the batch has no entries.
  Share share = {};
  c10::Device device = c10::kCPU;
  // Has the epochs go round this many augmentations of each sample, which are the same for any key.
  std::optional<int64_t> views = std::nullopt;
  int64_t first_view = 0;
};

// Hands out the batches of a loaded dataset, epoch after epoch, starting at batch 0 of epoch 0.
// What it gives depends on the key and the position, never on the number of workers.
class Loader {
 public:
  Loader(std::shared_ptr<const Dataset> dataset, LoaderOptions options, RandomKey key);
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;
  ~Loader();

  int64_t batches_per_epoch() const;

  // Makes this batch the next one, without computing those before it.
  void seek(int64_t epoch, int64_t batch);

  // Promises that `next` will be called only this many more times, so that no batch is made in vain.
  void stop_after(int64_t batches) { end_ = position_ + batches; }

  // Rolls over into the following epoch. Throws whatever making the batch threw.
  Batch next();

 private:
  std::function<Batch()> plan(int64_t position);
  void prefetch();

  std::shared_ptr<const Dataset> dataset_;
  LoaderOptions options_;
  RandomKey key_;
  std::vector<int64_t> order_;
  int64_t ordered_epoch_ = -1;
  int64_t position_ = 0;  // Counted in batches, across epochs.
  int64_t end_ = std::numeric_limits<int64_t>::max();
  std::deque<std::future<Batch>> pending_;  // The batches from `position_` on.
  std::unique_ptr<c10::ThreadPool> workers_;
};

}  // namespace retort
