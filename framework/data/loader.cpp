#include "data/loader.h"

#include <c10/core/thread_pool.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>

#include "data/selection.h"

namespace retort {
namespace {

constexpr int64_t kMostWorkers = 256;
constexpr int64_t kBatchesAheadPerWorker = 2;

}  // namespace

Loader::Loader(std::shared_ptr<const Dataset> dataset, LoaderOptions options, RandomKey key)
    : dataset_(std::move(dataset)), options_(options), key_(key), order_(dataset_->info().size) {
  if (options.batch_size < 1) {
    throw Mistake(fmt::format("batch_size must be at least 1, not {}", options.batch_size));
  }
  if (options.workers < 0 || options.workers > kMostWorkers) {
    throw Mistake(fmt::format("workers must be from 0 to {}, not {}", kMostWorkers, options.workers));
  }
  if (batches_per_epoch() == 0) {
    throw Mistake(fmt::format("the dataset's {} samples do not fill one batch of {}", order_.size(),
                              options.batch_size),
                  "lower batch_size, or set drop_last: false");
  }
  std::ranges::iota(order_, 0);
  if (options.workers > 0) {
    workers_ = std::make_unique<c10::ThreadPool>(static_cast<int>(options.workers));
  }
}

Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;
Loader::~Loader() = default;

int64_t Loader::batches_per_epoch() const {
  const bool has_short_batch = !options_.drop_last && std::ssize(order_) % options_.batch_size != 0;
  return std::ssize(order_) / options_.batch_size + (has_short_batch ? 1 : 0);
}

void Loader::seek(int64_t epoch, int64_t batch) {
  const int64_t position = epoch * batches_per_epoch() + batch;
  if (position != position_) {
    position_ = position;
    pending_.clear();
  }
}

Batch Loader::next() {
  if (!workers_) {
    return plan(position_++)();
  }
  prefetch();
  std::future<Batch> batch = std::move(pending_.front());
  pending_.pop_front();
  ++position_;
  return batch.get();
}

// The work holds all that it needs, so any thread may do it at any time.
std::function<Batch()> Loader::plan(int64_t position) {
  const int64_t epoch = position / batches_per_epoch();
  if (options_.shuffle && epoch != ordered_epoch_) {
    order_ = shuffled_indices(std::ssize(order_), key_.child("order").child(epoch));
    ordered_epoch_ = epoch;
  }
  const auto first = order_.begin() + position % batches_per_epoch() * options_.batch_size;
  const auto [offset, count] =
      options_.share.of(std::min<int64_t>(options_.batch_size, order_.end() - first));
  const RandomKey epoch_key =
      options_.views ? RandomKey().child("views").child((options_.first_view + epoch) % *options_.views)
                     : key_.child("augmentation").child(epoch);
  return [dataset = dataset_, indices = std::vector(first + offset, first + offset + count),
          device = options_.device,
          epoch_key] { return indices.empty() ? Batch{} : dataset->batch(indices, epoch_key, device); };
}

void Loader::prefetch() {
  while (std::ssize(pending_) <= kBatchesAheadPerWorker * options_.workers) {
    const auto task = std::make_shared<std::packaged_task<Batch()>>(plan(position_ + std::ssize(pending_)));
    pending_.push_back(task->get_future());
    workers_->run([task] { (*task)(); });
  }
}

}  // namespace retort
