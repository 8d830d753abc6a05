#include "config/merge.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "core/text.h"

namespace retort {
namespace {

std::vector<std::string> item_names(const ConfigNode& list) {
  std::vector<std::string> names;
  names.reserve(list.children.size());
  for (size_t index = 0; index < list.children.size(); ++index) {
    names.push_back(item_name(list, index));
  }
  return names;
}

bool changes_type(const ConfigNode& base, const ConfigNode& changes) {
  const std::string before = base.text_of("type");
  const std::string after = changes.text_of("type");
  return !before.empty() && !after.empty() && before != after;
}

// Deleting a key of the old component is no mistake, though the key goes anyway.
ConfigNode replace_component(const ConfigNode& base, ConfigNode changes) {
  std::erase_if(changes.children, [&](const ConfigNode& change) {
    return change.is_null() && base.find(change.key) != nullptr;
  });
  return changes;
}

ConfigNode merge_maps(ConfigNode base, const ConfigNode& changes) {
  std::map<std::string_view, const ConfigNode*> unused;
  for (const ConfigNode& change : changes.children) {
    unused[change.key] = &change;
  }
  for (ConfigNode& entry : std::exchange(base.children, {})) {
    const auto change = unused.extract(entry.key);
    if (change.empty()) {
      base.children.push_back(std::move(entry));
    } else if (!change.mapped()->is_null()) {
      base.children.push_back(merge(std::move(entry), *change.mapped()));
    }
  }
  // A null with nothing to delete stays, so that the reader reports its key if that is misspelt.
  std::ranges::copy_if(changes.children, std::back_inserter(base.children),
                       [&](const ConfigNode& change) { return unused.contains(change.key); });
  return base;
}

ConfigNode merge_stages(ConfigNode base, const ConfigNode& changes) {
  std::vector<std::string> names = item_names(base);
  for (const ConfigNode& stage : changes.children) {
    if (stage.text_of("name").empty()) {
      throw Mistake(stage.where, "this stage needs a 'name', since stages merge by name");
    }
    const auto match = std::ranges::find(names, stage.text_of("name"));
    if (match == names.end()) {
      base.children.push_back(stage);
    } else {
      ConfigNode& existing = base.children[static_cast<size_t>(match - names.begin())];
      existing = merge(std::move(existing), stage);
      match->clear();  // A second stage of this name is appended, and reported as a repeat.
    }
  }
  return base;
}

ConfigNode merge_items(ConfigNode base, const ConfigNode& changes) {
  const std::vector<std::string> names = item_names(base);
  for (const ConfigNode& change : changes.children) {
    const auto match = std::ranges::find(names, change.key);
    if (match == names.end()) {
      throw Mistake(change.where, fmt::format("'{}' has no item '{}'", base.key, change.key),
                    suggest(change.key, names));
    }
    ConfigNode& item = base.children[static_cast<size_t>(match - names.begin())];
    item = merge(std::move(item), change);
  }
  std::erase_if(base.children, [](const ConfigNode& item) { return item.is_null(); });
  return base;
}

}  // namespace

ConfigNode merge(ConfigNode base, const ConfigNode& changes) {
  if (base.is_map() && changes.is_map()) {
    return changes_type(base, changes) ? replace_component(base, changes)
                                       : merge_maps(std::move(base), changes);
  }
  if (base.is_list() && changes.is_list() && base.key == "stages") {
    return merge_stages(std::move(base), changes);
  }
  if (base.is_list() && changes.is_map() && changes.find("type") == nullptr) {
    return merge_items(std::move(base), changes);
  }
  return changes;
}

std::string item_name(const ConfigNode& list, size_t index) {
  const std::string name = list.children[index].text_of("name");
  return name.empty() ? std::to_string(index) : name;
}

}  // namespace retort
