#include "config/node.h"

#include <algorithm>
#include <utility>

namespace retort {
namespace {

ConfigNode of_kind(ConfigNode::Kind kind) {
  ConfigNode node;
  node.kind = kind;
  return node;
}

}  // namespace

ConfigNode ConfigNode::scalar(std::string text) {
  ConfigNode node = of_kind(Kind::kScalar);
  node.text = std::move(text);
  return node;
}

ConfigNode ConfigNode::list() { return of_kind(Kind::kList); }

ConfigNode ConfigNode::map() { return of_kind(Kind::kMap); }

const ConfigNode* ConfigNode::find(std::string_view name) const {
  const auto entry = std::ranges::find(children, name, &ConfigNode::key);
  return is_map() && entry != children.end() ? &*entry : nullptr;
}

ConfigNode* ConfigNode::find(std::string_view name) {
  return const_cast<ConfigNode*>(std::as_const(*this).find(name));
}

std::string ConfigNode::text_of(std::string_view name) const {
  const ConfigNode* entry = find(name);
  return entry != nullptr ? entry->text : "";
}

ConfigNode& ConfigNode::set(std::string name, ConfigNode value) {
  ConfigNode* entry = find(name);
  value.key = std::move(name);
  return entry != nullptr ? *entry = std::move(value) : children.emplace_back(std::move(value));
}

void ConfigNode::erase(std::string_view name) {
  std::erase_if(children, [&](const ConfigNode& entry) { return entry.key == name; });
}

std::string ConfigNode::summary() const {
  if (is_scalar()) {
    return "'" + text + "'";
  }
  if (is_null()) {
    return "nothing";
  }
  return is_list() ? "a list" : "a map";
}

}  // namespace retort
