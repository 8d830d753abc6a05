#include "train/store/row_table.h"

#include <c10/util/ScopeExit.h>
#include <fcntl.h>

#include <bit>
#include <limits>

#include "core/text.h"
#include "weights/shared_bytes.h"

namespace retort {
namespace {

constexpr uint32_t kEmptySlot = std::numeric_limits<uint32_t>::max();
constexpr int64_t kMostRows = kEmptySlot;
constexpr int64_t kKeyBytes = sizeof(WideHash);
constexpr int64_t kChecksumBytes = sizeof(uint64_t);

template <class T>
std::string_view as_text(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

int access_to(const TableFiles& files) { return files.is_writable ? O_RDWR : O_RDONLY; }

}  // namespace

RowTable::RowTable(TableFiles files, uint64_t identity, int64_t width, int64_t max_bytes)
    : files_(std::move(files)),
      identity_(identity),
      width_(width),
      max_bytes_(max_bytes),
      keys_(files_.keys, access_to(files_)),
      rows_(files_.rows, access_to(files_)),
      lock_(files_.is_writable ? files_.lock : files_.keys,
            files_.is_writable ? O_RDWR | O_CREAT : O_RDONLY) {
  refresh();
}

int64_t RowTable::bytes_for(int64_t width) { return kKeyBytes + width + kChecksumBytes; }

void RowTable::refresh() {
  keys_.refresh();
  rows_.refresh();
  const int64_t count = std::min({std::ssize(keys_.bytes()) / kKeyBytes,
                                  std::ssize(rows_.bytes()) / (width_ + kChecksumBytes), kMostRows});
  if (count < count_ || 2 * count >= std::ssize(slots_)) {
    slots_.assign(std::bit_ceil(static_cast<size_t>(2 * count + 1)), kEmptySlot);
    count_ = 0;
  }
  // A later row replaces an earlier one, which was damaged.
  for (; count_ < count; ++count_) {
    slots_[slot_of(key_of(count_))] = static_cast<uint32_t>(count_);
  }
}

std::string_view RowTable::find(const WideHash& key) const {
  const uint32_t number = slots_[slot_of(key)];
  if (number == kEmptySlot) {
    return {};
  }
  ByteReader record(rows_.bytes(), number * (width_ + kChecksumBytes));
  const std::string_view row = record.take(width_);
  return record.number<uint64_t>() == checksum(key, row) ? row : std::string_view();
}

void RowTable::add(std::span<const WideHash> keys, std::string_view rows) {
  if (!files_.is_writable) {
    why_closed_ = "it is read-only";
  }
  if (!why_closed_.empty()) {
    return;
  }
  try {
    lock_.lock(/*wait=*/true);
    const auto unlock = c10::make_scope_exit([&] { lock_.unlock(); });
    append(keys, rows);
  } catch (const Failure& failure) {
    why_closed_ = failure.what();
  }
}

// Keys are written last, so a reader sees whole rows only. What a killed writer left is written over.
void RowTable::append(std::span<const WideHash> keys, std::string_view rows) {
  refresh();
  int64_t room =
      std::min((max_bytes_ - files_.bytes_in_use(bytes())) / bytes_for(width_), kMostRows - count_);
  std::string new_keys;
  std::string new_rows;
  for (const WideHash& key : keys) {
    const std::string_view row = rows.substr(0, width_);
    rows.remove_prefix(width_);
    if (!find(key).empty()) {
      continue;
    }
    if (room-- <= 0) {
      why_closed_ = "it has reached its `max_gb` of " + format_bytes(static_cast<double>(max_bytes_));
      break;
    }
    new_keys += as_text(key);
    new_rows.append(row).append(as_text(checksum(key, row)));
  }
  rows_.file().write_at(count_ * (width_ + kChecksumBytes), new_rows);
  keys_.file().write_at(count_ * kKeyBytes, new_keys);
  refresh();
}

WideHash RowTable::key_of(int64_t row) const {
  return ByteReader(keys_.bytes(), row * kKeyBytes).number<WideHash>();
}

size_t RowTable::slot_of(const WideHash& key) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = key[0] & mask;
  while (slots_[slot] != kEmptySlot && key_of(slots_[slot]) != key) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

uint64_t RowTable::checksum(const WideHash& key, std::string_view row) const {
  return hash_bytes(row, hash_bytes(as_text(key), identity_));
}

}  // namespace retort
