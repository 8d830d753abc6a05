#include "train/store/teacher_feed.h"

#include "core/log.h"
#include "core/text.h"
#include "train/store/memory_table.h"

namespace retort {

TeacherFeed::TeacherFeed(const TeacherPart& part, const Stage& stage)
    : part_(part), stage_(stage), runner_(part, stage) {
  if (!part.folder.empty()) {
    try {
      on_disk_ = open_disk_table(part.folder, runner_.label(), part.max_bytes);
    } catch (const Failure& failure) {
      why_unopened_ = failure.what();
      log_warning(fmt::format("{} runs without its store: {}", part.name(), why_unopened_));
    }
    table_ = on_disk_.get();
    return;
  }
  if (part.memory) {
    const TableLabel label = runner_.label();
    std::unique_ptr<RowTable>& kept = part.memory->table;
    const bool is_current = kept && kept->identity() == label.identity;
    if (std::ranges::contains(stage.execution.group.gather(is_current ? 1 : 0), 0)) {
      kept.reset();
      kept = make_memory_table(stage.execution.group, label.identity, label.width, part.max_bytes);
    }
    table_ = kept.get();
  }
  runs_on_each_batch_ = runner_.fixed_batch_size() == 1;
  if (runs_on_each_batch_ && std::exchange(table_, nullptr) != nullptr) {
    log_info("{} is not stored after all: its rounding here depends on a sample's place in the batch",
             part.name());
  }
}

TeacherFeed::~TeacherFeed() {
  if (part_.memory && part_.memory->last_stage == stage_.name) {
    part_.memory->table.reset();
  }
}

std::shared_ptr<TeacherOrder> TeacherFeed::order(const Batch& batch) {
  const at::Tensor inputs = runner_.rows_from(batch);
  if (runs_on_each_batch_) {
    return std::make_shared<TeacherOrder>(runner_.run(inputs));
  }
  auto order = std::make_shared<TeacherOrder>(at::empty({inputs.size(0), runner_.output_width()}, at::kByte));
  if (table_ != nullptr) {
    table_->refresh();
  }
  for (int64_t row = 0; row < inputs.size(0); ++row) {
    look_up(inputs, row, order);
  }
  return order;
}

void TeacherFeed::look_up(const at::Tensor& inputs, int64_t row, const std::shared_ptr<TeacherOrder>& order) {
  const auto wait_for = [&](Miss& miss) {
    miss.readers.emplace_back(order, row);
    ++order->missing;
  };
  if (table_ == nullptr) {
    wait_for(misses_.emplace_back(WideHash{}, inputs, row));
    return;
  }
  const WideHash key = hash_widely(rows_of(inputs, row));
  if (const std::string_view stored = table_->find(key); !stored.empty()) {
    write_row(order->rows, row, stored);
    ++order->hits;
  } else if (const auto queued = queued_.find(key); queued != queued_.end()) {
    wait_for(*queued->second);
    ++order->hits;
  } else {
    queued_[key] = &misses_.emplace_back(key, inputs, row);
    wait_for(misses_.back());
  }
}

void TeacherFeed::compute_batch() {
  const int64_t size = runner_.fixed_batch_size();
  const int64_t count = std::min(size, std::ssize(misses_));
  const at::Tensor inputs = at::empty({size, misses_.front().inputs.size(1)}, at::kByte);
  for (int64_t row = 0; row < size; ++row) {
    const Miss& miss = misses_[std::min(row, count - 1)];
    write_row(inputs, row, rows_of(miss.inputs, miss.row));
  }
  const at::Tensor outputs = runner_.run(inputs);
  std::vector<WideHash> keys;
  for (int64_t row = 0; row < count; ++row) {
    for (const auto& [order, place] : misses_.front().readers) {
      write_row(order->rows, place, rows_of(outputs, row));
      --order->missing;
    }
    queued_.erase(keys.emplace_back(misses_.front().key));
    misses_.pop_front();
  }
  store(keys, rows_of(outputs, 0, count));
}

void TeacherFeed::store(std::span<const WideHash> keys, std::string_view rows) {
  if (table_ == nullptr || !why_closed().empty()) {
    return;
  }
  table_->add(keys, rows);
  if (!why_closed().empty()) {
    (on_disk_ ? log_warning : log_line)(
        fmt::format("the store takes no more of {}'s outputs: {}", part_.name(), why_closed()));
  }
}

void TeacherFeed::deliver(const TeacherOrder& order, Batch& batch) {
  runner_.add_to(batch, order.rows);
  hits_ += order.hits;
  delivered_ += order.rows.size(0);
}

void TeacherFeed::report(int64_t epoch) {
  if (table_ != nullptr) {
    log_info("{}  epoch {}  store of {}: {:.1f}% hits, {} computed, {} held", stage_.name, epoch,
             part_.name(), 100.0 * static_cast<double>(hits_) / static_cast<double>(delivered_),
             delivered_ - hits_, format_bytes(static_cast<double>(table_->bytes())));
  }
  hits_ = delivered_ = 0;
}

}  // namespace retort
