#include "data/loader.h"

#include <ATen/Parallel.h>
#include <c10/core/thread_pool.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>

#include "data/parallel.h"
#include "data/selection.h"

namespace retort {
namespace {

constexpr int64_t kMostWorkers = 256;
// Each holds a batch in the GPU's memory.
constexpr int64_t kMostWorkersByDefault = 12;

// On a CPU a worker would hold up one of the training threads, and all the others would wait for it. There a
// slow dataset does better to spread each batch over those very threads.
int64_t default_workers(const Dataset& dataset, c10::Device device) {
  return dataset.is_slow() && !device.is_cpu()
             ? std::min<int64_t>(at::get_num_threads(), kMostWorkersByDefault)
             : 0;
}

}  // namespace

Loader::Loader(std::shared_ptr<const Dataset> dataset, LoaderOptions options, RandomKey key)
    : dataset_(std::move(dataset)), options_(options), key_(key), order_(dataset_->info().size) {
  if (options.batch_size < 1) {
    throw Mistake(fmt::format("batch_size must be at least 1, not {}", options.batch_size));
  }
  const int64_t workers = options.workers.value_or(default_workers(*dataset_, options.device));
  options_.workers = workers;
  if (workers < 0 || workers > kMostWorkers) {
    throw Mistake(fmt::format("workers must be from 0 to {}, not {}", kMostWorkers, workers));
  }
  if (batches_per_epoch() == 0) {
    throw Mistake(fmt::format("the dataset's {} samples do not fill one batch of {}", order_.size(),
                              options.batch_size),
                  "lower batch_size, or set drop_last: false");
  }
  std::ranges::iota(order_, 0);
  if (workers > 0) {
    workers_ = std::make_unique<c10::ThreadPool>(static_cast<int>(workers), /*numa_node_id=*/-1, work_alone);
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
  const int64_t ahead = *options_.workers * (dataset_->is_slow() ? 1 : 2);  // Slow batches are large too.
  while (pending_.empty() || std::ssize(pending_) <= std::min(ahead, end_ - position_ - 1)) {
    const auto task = std::make_shared<std::packaged_task<Batch()>>(plan(position_ + std::ssize(pending_)));
    pending_.push_back(task->get_future());
    workers_->run([task] { (*task)(); });
  }
}

}  // namespace retort
