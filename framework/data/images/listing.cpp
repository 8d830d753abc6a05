#include "data/images/listing.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <unordered_map>

#include "core/text.h"

namespace retort {

std::string Listing::describe(int64_t row) const {
  return fmt::format("'{}'{}", path_of(row).string(),
                     lines.empty() ? "" : fmt::format(" ({}:{})", source.string(), lines[row]));
}

void Listing::number_classes_as(const std::vector<std::string>& names, std::span<const int64_t> rows) {
  std::unordered_map<std::string_view, int32_t> places;
  for (const std::string& name : names) {
    places.emplace(name, &name - names.data());
  }
  const auto name_of = [&](int64_t row) {
    return class_names.empty() ? std::to_string(labels[row]) : class_names[labels[row]];
  };
  const auto unknown =
      std::ranges::find_if(rows, [&](int64_t row) { return !places.contains(name_of(row)); });
  if (unknown == rows.end()) {
    for (const int64_t row : rows) {
      labels[row] = places.at(name_of(row));
    }
  } else if (!class_names.empty()) {
    throw Mistake(fmt::format("{} is of the class '{}', which is not one of the {} that are known",
                              describe(*unknown), name_of(*unknown), names.size()),
                  suggest(name_of(*unknown), names));
  } else if (num_classes > std::ssize(names)) {  // Numbers that are not names are indices, and stay.
    throw Mistake(fmt::format("'{}' has labels up to {}, but there are only {} classes", source.string(),
                              *num_classes - 1, names.size()));
  }
  class_names = names;
  num_classes = std::ssize(names);
}

}  // namespace retort
