#include "config/differences.h"

#include "config/merge.h"
#include "core/dotted_names.h"
#include "core/text.h"

namespace retort {
namespace {

bool same_scalar(const std::string& left, const std::string& right) {
  if (parse_integer(left) && parse_integer(right)) {
    return parse_integer(left) == parse_integer(right);
  }
  return left == right || (parse_number(left) && parse_number(left) == parse_number(right)) ||
         (parse_switch(left) && parse_switch(left) == parse_switch(right));
}

// Stands for an entry that one side lacks.
ConfigNode absent_from(const ConfigNode& parent) {
  ConfigNode absent;
  absent.where = parent.where;
  return absent;
}

void compare(const ConfigNode& before, const ConfigNode& after, const std::string& path,
             std::vector<Difference>& found);

void compare_maps(const ConfigNode& before, const ConfigNode& after, const std::string& path,
                  std::vector<Difference>& found) {
  const ConfigNode absent = absent_from(after);
  for (const ConfigNode& entry : before.children) {
    const ConfigNode* other = after.find(entry.key);
    compare(entry, other != nullptr ? *other : absent, join_path(path, entry.key), found);
  }
  for (const ConfigNode& entry : after.children) {
    if (before.find(entry.key) == nullptr) {
      compare(absent, entry, join_path(path, entry.key), found);
    }
  }
}

void compare(const ConfigNode& before, const ConfigNode& after, const std::string& path,
             std::vector<Difference>& found) {
  if (before.kind != after.kind || !same_scalar(before.text, after.text)) {
    found.push_back(
        {path, before.summary(), after.summary(), after.where, !before.is_null() && !after.is_null()});
  } else if (before.is_map()) {
    compare_maps(before, after, path, found);
  } else {
    const ConfigNode absent = absent_from(after);
    for (size_t index = 0; index < std::max(before.children.size(), after.children.size()); ++index) {
      const bool was = index < before.children.size();
      compare(was ? before.children[index] : absent,
              index < after.children.size() ? after.children[index] : absent,
              join_path(path, item_name(was ? before : after, index)), found);
    }
  }
}

}  // namespace

std::vector<Difference> differences(const ConfigNode& before, const ConfigNode& after) {
  std::vector<Difference> found;
  compare(before, after, {}, found);
  return found;
}

}  // namespace retort
