#include "train/step_loader.h"

#include "core/profile.h"

namespace retort {
namespace {

// How far it looks for the misses that fill a teacher's batch.
constexpr size_t kMostStepsAhead = 64;
constexpr size_t kMostBytesAhead = size_t{32} << 20U;

}  // namespace

StepData StepLoader::take(int64_t steps_done) {
  prepare(steps_done);
  Upcoming step = std::move(upcoming_.front());
  upcoming_.pop_front();
  ++next_;
  for (const Order& order : step.orders) {
    const Timed timed(Phase::kTeacher);
    order.feed->deliver(*order.outputs, step.data.passes[order.pass].batch);
  }
  if (next_ % stage_.length.steps_per_epoch == 0 || next_ == stage_.length.steps) {
    for (TeacherFeed& feed : feeds_) {
      feed.report(steps_done / stage_.length.steps_per_epoch + 1);
    }
  }
  return std::move(step.data);
}

void StepLoader::prepare(int64_t steps_done) {
  if (steps_done >= stage_.length.steps) {
    return;
  }
  if (next_ < 0) {
    start_at(steps_done);
  }
  TORCH_CHECK(steps_done == next_, "steps are loaded in order");
  if (upcoming_.empty()) {
    load_next();
  }
  for (const Order& order : upcoming_.front().orders) {
    complete(order);
  }
}

std::string StepLoader::why_store_is_closed() const {
  const auto closed =
      std::ranges::find_if(feeds_, [](const auto& feed) { return !feed.why_closed().empty(); });
  return closed != feeds_.end() ? closed->why_closed() : "";
}

// Only now are the processes at the same point, and is the run sure to train.
void StepLoader::start_at(int64_t steps_done) {
  const Timed timed(Phase::kTeacher);
  next_ = steps_done;
  for (const TeacherPart& part : stage_.teachers.parts) {
    feeds_.emplace_back(part, stage_);
  }
}

bool StepLoader::may_look_further() const {
  return next_ + std::ssize(upcoming_) < stage_.length.steps && upcoming_.size() <= kMostStepsAhead &&
         (upcoming_.size() - 1) * upcoming_.front().bytes < kMostBytesAhead;
}

void StepLoader::load_next() {
  const Timed loading(Phase::kData);
  Upcoming& step = upcoming_.emplace_back(load(next_ + std::ssize(upcoming_)));
  const Timed teaching(Phase::kTeacher);
  for (TeacherFeed& feed : feeds_) {
    for (size_t pass = 0; pass < step.data.passes.size(); ++pass) {
      const Batch& batch = step.data.passes[pass].batch;
      const Order& order = step.orders.emplace_back(&feed, pass, feed.order(batch));
      step.bytes += order.outputs->rows.nbytes() + batch.at("inputs").nbytes();
    }
  }
}

void StepLoader::complete(const Order& order) {
  const Timed timed(Phase::kTeacher);
  while (order.outputs->missing > 0) {
    !order.feed->has_a_full_batch() && may_look_further() ? load_next() : order.feed->compute_batch();
  }
}

StepData StepLoader::load(int64_t steps_done) {
  const StageData& data = stage_.data;
  const int64_t first = steps_done % stage_.length.steps_per_epoch * data.batches_per_step;
  const int64_t batches = std::min(data.batches_per_step, data.batches_per_epoch - first);
  const int64_t size = data.loading.batch_size;
  StepData step{{}, std::min(batches * size, data.dataset->info().size - first * size)};
  loader_.seek(steps_done / stage_.length.steps_per_epoch, first);
  for (int64_t index = 0; index < batches; ++index) {
    add_passes(loader_.next(), std::min(size, step.samples - index * size), index * data.passes_in_group(),
               step);
  }
  return step;
}

void StepLoader::add_passes(const Batch& share, int64_t global_size, int64_t first_number,
                            StepData& step) const {
  const Share& own = stage_.data.loading.share;
  if (share.empty()) {
    step.passes.push_back({two_samples(*stage_.data.dataset, stage_.execution.device),
                           first_number + own.index, /*is_filler=*/true});
  }
  for (int64_t part = own.index; part < std::min(global_size, own.index + own.parts_taken); ++part) {
    const auto [first, count] = Share{part, own.parts}.of(global_size);
    Pass& pass = step.passes.emplace_back(Pass{share, first_number + part, false, part == own.index});
    for (auto& [name, tensor] : pass.batch) {
      tensor = tensor.narrow(0, first - own.of(global_size).first, count);
    }
  }
}

}  // namespace retort
