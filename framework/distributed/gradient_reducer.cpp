#include "distributed/gradient_reducer.h"

#include <ATen/ATen.h>

#include <ranges>

#include "core/profile.h"
#include "core/streams.h"

namespace retort {
namespace {

// PyTorch's sizes. The first is small, so that sending starts early.
constexpr size_t kFirstBucketBytes = size_t{1} << 20U;
constexpr size_t kBucketBytes = size_t{25} << 20U;

// Fused optimizers are fastest on aligned gradients.
int64_t aligned(int64_t elements) { return (elements + 15) / 16 * 16; }

}  // namespace

GradientReducer::GradientReducer(ProcessGroup group, const std::vector<at::Tensor>& tensors,
                                 c10::ScalarType wire_type, bool use_varies)
    : group_(std::move(group)), use_varies_(use_varies) {
  if (!group_.is_connected()) {
    return;
  }
  size_t room = 0;
  for (const at::Tensor& tensor : tensors | std::views::reverse) {
    if (room == 0) {
      room = buckets_.empty() ? kFirstBucketBytes : kBucketBytes;
      buckets_.emplace_back();
    }
    buckets_.back().slots.push_back({tensor});
    room -= std::min(room, tensor.nbytes());
  }
  for (Bucket& bucket : buckets_) {
    prepare(bucket, wire_type);
  }
}

GradientReducer::~GradientReducer() {
  for (const Bucket& bucket : buckets_) {
    for (const Slot& slot : bucket.slots) {
      slot.tensor.remove_hook(slot.hook);
    }
  }
}

void GradientReducer::prepare(Bucket& bucket, c10::ScalarType wire_type) {
  int64_t elements = 0;
  for (const Slot& slot : bucket.slots) {
    elements += aligned(slot.tensor.numel());
  }
  bucket.values = at::zeros({elements}, bucket.slots.front().tensor.options().dtype(wire_type));
  int64_t offset = 0;
  for (Slot& slot : bucket.slots) {
    slot.view = bucket.values.as_strided(slot.tensor.sizes(), slot.tensor.strides(), offset);
    offset += aligned(slot.tensor.numel());
    slot.hook = slot.tensor.register_hook(
        [this, &bucket, &slot](const at::Tensor& gradient) { receive(bucket, slot, gradient); });
  }
}

// Called before autograd adds `gradient` to what earlier passes left.
void GradientReducer::receive(Bucket& bucket, Slot& slot, const at::Tensor& gradient) {
  if (!is_last_pass_ || !gradient.defined()) {
    return;
  }
  const Timed timed(Phase::kReduction);
  const at::Tensor& earlier = slot.tensor.grad();
  slot.view.copy_(earlier.defined() ? earlier + gradient : gradient);
  slot.is_filled = true;
  if (!gradient.is_cpu()) {
    bucket.streams.insert(current_stream(gradient.device()));
  }
  while (sent_ < buckets_.size() &&
         std::ranges::all_of(buckets_[sent_].slots | std::views::reverse, &Slot::is_filled)) {
    send_next();
  }
}

void GradientReducer::send_next() {
  Bucket& bucket = buckets_[sent_++];
  for (Slot& slot : bucket.slots) {
    if (use_varies_ && !slot.is_filled) {
      slot.is_filled = slot.tensor.grad().defined();
      slot.is_filled ? slot.view.copy_(slot.tensor.grad()) : slot.view.zero_();
    }
  }
  for (const c10::Stream& stream : std::exchange(bucket.streams, {})) {
    wait_for_stream(current_stream(stream.device()), stream);
  }
  bucket.wait = group_.start_sum(bucket.values);
}

// A tensor that any process reached gets the sum on all of them.
void GradientReducer::agree_on_use() {
  auto slots = buckets_ | std::views::transform(&Bucket::slots) | std::views::join;
  std::vector<int64_t> own;
  std::ranges::transform(slots, std::back_inserter(own), &Slot::is_filled);
  at::Tensor users = at::tensor(own).to(buckets_.front().values.device());
  group_.sum(users);
  users = users.cpu();
  for (const auto& [index, slot] : std::views::enumerate(slots)) {
    slot.is_filled = users.const_data_ptr<int64_t>()[index] > 0;
  }
}

void GradientReducer::reduce_during(const std::function<void()>& backward) {
  sent_ = 0;
  is_last_pass_ = true;
  backward();
  is_last_pass_ = false;
  const Timed timed(Phase::kReduction);
  while (sent_ < buckets_.size()) {
    send_next();
  }
  if (use_varies_ && !buckets_.empty()) {
    agree_on_use();
  }
  for (Bucket& bucket : buckets_) {
    std::exchange(bucket.wait, {})();
    for (Slot& slot : bucket.slots) {
      if (std::exchange(slot.is_filled, false)) {
        slot.tensor.mutable_grad() = slot.view.to(slot.tensor.scalar_type());
      }
    }
  }
}

}  // namespace retort
