#include "data/formats/table_labels.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "core/text.h"

namespace retort {
namespace {

constexpr int64_t kMostTableClasses = 1'000'000;
constexpr const char* kNamesHint = "if the numbers are names of classes, set `numbers_are_names: true`";

// A config may group digits with '_', but in a label that makes a name.
bool is_numeral(std::string_view label) { return !label.contains('_') && parse_number(label).has_value(); }

// Names that look the same are the same: each run of white space, no-break spaces included, is one space.
std::string with_plain_spaces(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  std::string plain;
  for (bool had_space = false; !text.empty();) {
    const bool is_wide = text.starts_with(kNoBreakSpace);
    const bool is_space = is_wide || std::string_view(" \t\r\n").contains(text.front());
    if (!is_space) {
      plain.append(had_space && !plain.empty() ? " " : "").push_back(text.front());
    }
    had_space = is_space;
    text.remove_prefix(is_wide ? kNoBreakSpace.size() : 1);
  }
  return plain;
}

}  // namespace

void LabelColumn::add(const TableRow& row, std::string_view field) {
  const std::string label = with_plain_spaces(field);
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
        spelling.first_row,
        fmt::format("the label {} is no class index from 0 to {}", label, kMostTableClasses - 1), kNamesHint);
  }
  return static_cast<int32_t>(index);
}

bool LabelColumn::holds_names() const {
  const auto is_number = [](const auto& entry) { return is_numeral(entry.first); };
  const auto word = std::ranges::find_if_not(spellings_, is_number);
  const auto number = std::ranges::find_if(spellings_, is_number);
  if (!numbers_are_names_ && word != spellings_.end() && number != spellings_.end()) {
    throw table_.mistake_at(word->second.first_row,
                            fmt::format("the label '{}' is a name, but {} on line {} is an index",
                                        word->first, number->first, number->second.first_row.line),
                            kNamesHint);
  }
  return numbers_are_names_ || word != spellings_.end();
}

ClassLabels LabelColumn::finish() && {
  const bool are_names = holds_names();
  ClassLabels classes{std::move(found_), 0, {}};
  std::vector<int32_t> indices(spellings_.size());
  for (const auto& [label, spelling] : spellings_) {
    if (are_names) {
      indices[spelling.order_of_finding] = static_cast<int32_t>(classes.names.size());
      classes.names.push_back(label);
    } else {
      indices[spelling.order_of_finding] = index_from(label, spelling);
    }
  }
  for (int32_t& label : classes.labels) {
    label = indices[label];
    classes.num_classes = std::max<int64_t>(classes.num_classes, label + 1);
  }
  return classes;
}

}  // namespace retort
