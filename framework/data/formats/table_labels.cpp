#include "data/formats/table_labels.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>

#include "core/log.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr int64_t kMostTableClasses = 1'000'000;

// A config may group digits with '_', but in a label that makes a name.
bool is_numeral(std::string_view label) { return !label.contains('_') && parse_number(label).has_value(); }

}  // namespace

void LabelColumn::add(const TableRow& row, std::string_view label) {
  if (label.empty()) {
    throw table_.mistake_at(row, "this row has no label", "give every row one, or set `labels: false`");
  }
  auto spelling = spellings_.find(label);
  if (spelling == spellings_.end()) {
    spelling = spellings_.emplace(label, Spelling{static_cast<int32_t>(spellings_.size()), row}).first;
  }
  found_.push_back(spelling->second.order_of_finding);
}

int32_t LabelColumn::index_from(const std::string& label, const Spelling& spelling) const {
  const int64_t index = parse_integer(label).value_or(-1);
  if (index < 0 || index >= kMostTableClasses) {
    throw table_.mistake_at(
        spelling.first_row, fmt::format("the label {} is no class index", label),
        fmt::format("labels are names, or whole numbers from 0 to {}", kMostTableClasses - 1));
  }
  return static_cast<int32_t>(index);
}

ClassLabels LabelColumn::finish() && {
  const auto is_number = [](const auto& entry) { return is_numeral(entry.first); };
  const auto word = std::ranges::find_if_not(spellings_, is_number);
  if (word != spellings_.end() && std::ranges::any_of(spellings_, is_number)) {
    const std::string warning =
        fmt::format("'{}' is no number, so the other labels are names too", word->first);
    log_warning(table_.mistake_at(word->second.first_row, warning).what());
  }
  ClassLabels classes{std::move(found_), 0, {}};
  std::vector<int32_t> indices(spellings_.size());
  for (const auto& [label, spelling] : spellings_) {
    if (word == spellings_.end()) {
      indices[spelling.order_of_finding] = index_from(label, spelling);
    } else {
      indices[spelling.order_of_finding] = static_cast<int32_t>(classes.names.size());
      classes.names.push_back(label);
    }
  }
  for (int32_t& label : classes.labels) {
    label = indices[label];
    classes.num_classes = std::max<int64_t>(classes.num_classes, label + 1);
  }
  return classes;
}

}  // namespace retort
