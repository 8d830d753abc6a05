#include "config/codec.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cctype>

#include "config/keys.h"
#include "core/text.h"

namespace retort {
namespace {

Mistake expected(std::string_view what, const ConfigNode& node) {
  return {node.where, fmt::format("expected {}, not {}", what, node.summary())};
}

template <class T>
T parsed(const std::optional<T>& value, std::string_view what, const ConfigNode& node) {
  if (!value) {
    throw expected(what, node);
  }
  return *value;
}

void decode(const ConfigNode& node, bool& value) {
  value = parsed(parse_switch(node.text), "true or false", node);
}
void decode(const ConfigNode& node, int64_t& value) {
  value = parsed(parse_integer(node.text), "a whole number", node);
}
void decode(const ConfigNode& node, double& value) {
  value = parsed(parse_number(node.text), "a number", node);
}
void decode(const ConfigNode& node, ConfigNode& value) { value = node; }

void decode(const ConfigNode& node, std::string& value) {
  if (!node.is_scalar()) {
    throw expected("text", node);
  }
  value = node.text;
}

void decode(const ConfigNode& node, fs::path& value) {
  if (node.text.empty()) {
    throw expected("a path", node);
  }
  value = expand_path(node.text);
}

// As it would be typed in a list, so that it can be read back.
std::string as_yaml(const std::string& text) {
  ConfigNode list = ConfigNode::list();
  list.children.push_back(ConfigNode::scalar(text));
  const std::string line = one_line(list);
  return text.empty() ? "" : line.substr(1, line.size() - 2);
}

using TypeAndValue = std::pair<std::string, std::string>;
TypeAndValue show(bool value) { return {"true | false", fmt::to_string(value)}; }
TypeAndValue show(int64_t value) { return {"integer", fmt::to_string(value)}; }
TypeAndValue show(double value) { return {"number", fmt::to_string(value)}; }
TypeAndValue show(const std::string& value) { return {"text", as_yaml(value)}; }
TypeAndValue show(const fs::path& value) { return {"path", as_yaml(value.string())}; }
TypeAndValue show(const ConfigNode& /*value*/) { return {"map", ""}; }

}  // namespace

template <class T>
void Codec<T>::read(const ConfigNode& node, T& value, Mistakes& /*mistakes*/) {
  decode(node, value);
}

template <class T>
void Codec<T>::describe(const T& value, KeyInfo& info) {
  std::tie(info.type, info.fallback) = show(value);
}

template struct Codec<bool>;
template struct Codec<int64_t>;
template struct Codec<double>;
template struct Codec<std::string>;
template struct Codec<fs::path>;
template struct Codec<ConfigNode>;

void check_name(const std::string& name) {
  const auto allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter >= 0x80;
  };
  if (name.empty() || !std::ranges::all_of(name, allowed)) {
    throw Mistake(fmt::format("'{}' cannot be a name: use letters, digits, '_' and '-'", name));
  }
}

std::vector<const ConfigNode*> named_entries(const ConfigNode& node, Mistakes& mistakes) {
  if (!node.is_map()) {
    throw expected("a map of names", node);
  }
  std::vector<const ConfigNode*> entries;
  std::vector<std::string> names;
  for (const ConfigNode& entry : node.children) {
    if (!entry.is_null() && mistakes.attempt(entry.where, [&] { check_name(entry.key); })) {
      entries.push_back(&entry);
      names.push_back(entry.key);
    }
  }
  for (const ConfigNode& entry : node.children) {
    if (entry.is_null()) {
      mistakes.add(Mistake(entry.where,
                           fmt::format("'{}' has no value, and there is no such entry to delete", entry.key),
                           suggest(entry.key, names)));
    }
  }
  return entries;
}

ConfigNode expand_shorthand(const ConfigNode& node, std::string_view key) {
  if (!node.is_scalar()) {
    return node;
  }
  ConfigNode map = ConfigNode::map();
  map.where = node.where;
  map.set(std::string(key), node);
  return map;
}

ConfigNode resolved_keys(Component& component) {
  ConfigNode map = ConfigNode::map();
  map.set("type", ConfigNode::scalar(component.type));
  for (const KeyInfo& key : describe_keys([&](Keys& keys) { component.declare(keys); })) {
    if (!key.fallback.empty()) {
      map.set(key.name, parse_yaml(key.fallback, {}));
    }
  }
  return map;
}

std::shared_ptr<Component> read_component(std::string_view kind, const ConfigNode& node, Mistakes& mistakes,
                                          const Declaration& beside) {
  const ConfigNode map = expand_shorthand(node, "type");
  if (!map.is_map()) {
    throw expected(fmt::format("a {}, as in {{type: ...}}", kind), node);
  }
  if (map.text_of("type").empty()) {
    throw Mistake(node.where, "'type' is required", fmt::format("`retort list {}` lists the choices", kind));
  }
  std::shared_ptr<Component> component;
  try {
    component = registry().find(kind, map.text_of("type")).create();
  } catch (const Mistake& mistake) {
    throw mistake.at(map.find("type")->where);
  }
  component->where = node.where;
  read_keys(map, mistakes, [&](Keys& keys) {
    keys.required("type", component->type, "the component's name");
    component->declare(keys);
    if (beside) {
      beside(keys);
    }
  });
  return component;
}

}  // namespace retort
