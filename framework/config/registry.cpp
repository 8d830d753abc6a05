#include "config/registry.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "core/text.h"

namespace retort {

const Registry::Entry& Registry::find(std::string_view kind, std::string_view name) const {
  for (const Entry& entry : entries_) {
    if (entry.kind == kind && entry.name == name) {
      return entry;
    }
  }
  throw Mistake(fmt::format("there is no {} '{}'", kind, name),
                fmt::format("{} `retort list {}` lists them all", suggest(name, names(kind)), kind));
}

std::vector<std::string> Registry::kinds() const {
  std::vector<std::string> kinds;
  for (const Entry& entry : entries_) {
    if (!std::ranges::contains(kinds, entry.kind)) {
      kinds.push_back(entry.kind);
    }
  }
  return kinds;
}

std::vector<std::string> Registry::names(std::string_view kind) const {
  std::vector<std::string> names;
  for (const Entry& entry : entries_) {
    if (entry.kind == kind) {
      names.push_back(entry.name);
    }
  }
  return names;
}

void Registry::add_entry(Entry entry) {
  std::erase_if(entries_, [&](const Entry& old) { return old.kind == entry.kind && old.name == entry.name; });
  entries_.push_back(std::move(entry));
}

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace retort
