#include "config/document.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "config/merge.h"
#include "config/yaml.h"
#include "core/dotted_names.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr size_t kExtendsLimit = 32;

ConfigNode load_with_bases(const fs::path& file, std::vector<fs::path> extenders) {
  ConfigNode root = parse_yaml(read_file(file, kConfigByteLimit), file.string());
  if (!root.is_map()) {
    throw Mistake(Location{file.string(), 1, 1, {}},
                  root.is_null() ? "the config is empty"
                                 : "a config is a map of keys, such as 'models:' and 'stages:'");
  }
  // Keys that start with "x-" only hold anchors.
  std::erase_if(root.children, [](const ConfigNode& entry) { return entry.key.starts_with("x-"); });
  if (root.find("extends") == nullptr) {
    return root;
  }
  const ConfigNode extends = *root.find("extends");
  root.erase("extends");
  if (extends.is_null()) {
    return root;
  }
  try {
    if (!extends.is_scalar()) {
      throw Mistake(fmt::format("'extends' names one file, not {}", extends.summary()));
    }
    extenders.push_back(fs::weakly_canonical(file));
    const fs::path base = file.parent_path() / expand_path(extends.text);
    if (std::ranges::contains(extenders, fs::weakly_canonical(base))) {
      throw Mistake(fmt::format("'extends' goes round in a circle through '{}'", base.string()));
    }
    if (extenders.size() > kExtendsLimit) {
      throw Mistake(fmt::format("'extends' goes through more than {} files", kExtendsLimit));
    }
    return merge(load_with_bases(base, extenders), root);
  } catch (const Mistake& mistake) {
    throw mistake.at(extends.where);
  }
}

void relocate(ConfigNode& node, const Location& where) {
  node.where = where;
  for (ConfigNode& child : node.children) {
    relocate(child, where);
  }
}

// Writes one `a.b=value` into the tree that gathers all overrides, so that their order does not matter.
void add_override(ConfigNode& overrides, const std::string& text) {
  const Location where{"--set " + text, 0, 0, {}};
  const size_t equals = text.find('=');
  const std::vector<std::string> names = split(text.substr(0, equals), '.');
  if (equals == std::string::npos || equals + 1 == text.size() || std::ranges::contains(names, "") ||
      names.size() > kConfigDepthLimit) {
    throw Mistake(where, "an override looks like a.b=value, or a.b=null to delete a key");
  }
  ConfigNode* parent = &overrides;
  for (size_t index = 0; index + 1 < names.size(); ++index) {
    ConfigNode* child = parent->find(names[index]);
    if (child == nullptr) {
      child = &parent->set(names[index], ConfigNode::map());
      child->where = where;
    } else if (!child->is_map()) {
      throw Mistake(where,
                    fmt::format("another --set gives all of '{}'; put this change there", names[index]));
    }
    parent = child;
  }
  ConfigNode value = parse_yaml(text.substr(equals + 1), where.file);
  if (value.is_null() && !text.ends_with("~") && !lower_case(text).ends_with("null")) {
    throw Mistake(where, "YAML reads this value as nothing",
                  "put it in quotes, or write null to delete the key");
  }
  relocate(value, where);
  if (const ConfigNode* earlier = parent->find(names.back()); earlier != nullptr && earlier->is_map()) {
    value = merge(*earlier, value);
  }
  parent->set(names.back(), std::move(value));
}

}  // namespace

ConfigNode load_config(const fs::path& file, const std::vector<std::string>& overrides) {
  ConfigNode changes = ConfigNode::map();
  for (const std::string& text : overrides) {
    add_override(changes, text);
  }
  ConfigNode root = merge(load_with_bases(file, {}), changes);
  assign_paths(root);
  return root;
}

void assign_paths(ConfigNode& root) {
  for (size_t index = 0; index < root.children.size(); ++index) {
    ConfigNode& child = root.children[index];
    child.where.path = join_path(root.where.path, root.is_map() ? child.key : item_name(root, index));
    assign_paths(child);
  }
}

}  // namespace retort
