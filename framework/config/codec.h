#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/node.h"
#include "config/registry.h"
#include "config/yaml.h"
#include "core/files.h"

namespace retort {

// What `retort list` shows of one key.
struct KeyInfo {
  std::string name;
  std::string type;
  bool required = false;
  std::string fallback;
  std::string help;
  std::vector<std::string> rules;
  std::vector<KeyInfo> nested;
};

using Declaration = std::function<void(Keys&)>;

// Reads a map through its declaration. Keys that it does not name are mistakes.
void read_keys(const ConfigNode& node, Mistakes& mistakes, const Declaration& declaration);
std::vector<KeyInfo> describe_keys(const Declaration& declaration);

// How one C++ type is read from a config and described. `read` may throw a Mistake or add to `mistakes`.
// This primary template covers bool, int64_t, double, std::string, fs::path (with ~ and ${VAR} expanded)
// and ConfigNode (kept as it is).
template <class T>
struct Codec {
  static void read(const ConfigNode& node, T& value, Mistakes& mistakes);
  static void describe(const T& value, KeyInfo& info);
};

template <class T>
struct Codec<std::optional<T>> {
  static void read(const ConfigNode& node, std::optional<T>& value, Mistakes& mistakes) {
    Codec<T>::read(node, value.emplace(), mistakes);
  }
  static void describe(const std::optional<T>& value, KeyInfo& info) {
    Codec<T>::describe(value.value_or(T{}), info);
    if (!value) {
      info.fallback.clear();
    }
  }
};

template <class T>
struct Codec<Located<T>> {
  static void read(const ConfigNode& node, Located<T>& located, Mistakes& mistakes) {
    located.where = node.where;
    Codec<T>::read(node, located.value, mistakes);
  }
  static void describe(const Located<T>& located, KeyInfo& info) { Codec<T>::describe(located.value, info); }
};

// A single value stands for a list of one.
template <class T>
struct Codec<std::vector<T>> {
  static void read(const ConfigNode& node, std::vector<T>& values, Mistakes& mistakes) {
    values.clear();
    for (const ConfigNode& item : node.is_list() ? std::span(node.children) : std::span(&node, 1)) {
      mistakes.attempt(item.where, [&] { Codec<T>::read(item, values.emplace_back(), mistakes); });
    }
  }
  static void describe(const std::vector<T>& values, KeyInfo& info) {
    std::string items;
    for (const T& value : values) {
      Codec<T>::describe(value, info);
      items += (items.empty() ? "" : ", ") + info.fallback;
    }
    Codec<T>::describe(T{}, info);
    info.type = "list of " + info.type;
    info.fallback = values.empty() ? "" : "[" + items + "]";
  }
};

// An entry of a map whose keys the user chooses, such as `models` or `losses`.
template <class T>
struct Named {
  std::string name;
  T value{};
  Location where;
};

template <class T>
using NamedList = std::vector<Named<T>>;

template <class T>
const Named<T>* find_named(const NamedList<T>& entries, std::string_view name) {
  const auto found = std::ranges::find(entries, name, &Named<T>::name);
  return found != entries.end() ? &*found : nullptr;
}

// A chosen name is letters, digits, '_' and '-', since it becomes part of dotted paths and file names.
void check_name(const std::string& name);
// Checks that `node` is a map, and returns the entries that have a sound name and a value.
std::vector<const ConfigNode*> named_entries(const ConfigNode& node, Mistakes& mistakes);

template <class T>
struct Codec<NamedList<T>> {
  static void read(const ConfigNode& node, NamedList<T>& entries, Mistakes& mistakes) {
    for (const ConfigNode* entry : named_entries(node, mistakes)) {
      entries.push_back({entry->key, T{}, entry->where});
      mistakes.attempt(entry->where, [&] { Codec<T>::read(*entry, entries.back().value, mistakes); });
    }
  }
  static void describe(const NamedList<T>& /*entries*/, KeyInfo& info) {
    Codec<T>::describe(T{}, info);
    info.type = "name: " + info.type;
  }
};

// `node`, or for a scalar the map {key: scalar}.
ConfigNode expand_shorthand(const ConfigNode& node, std::string_view key);

// A struct with `declare(Keys&)`. If it has a `kShorthand` key, a scalar stands for that key alone.
template <class T>
  requires requires(T value, Keys& keys) { value.declare(keys); }
struct Codec<T> {
  static void read(const ConfigNode& node, T& value, Mistakes& mistakes) {
    const Declaration declaration = [&](Keys& keys) { value.declare(keys); };
    if constexpr (requires { T::kShorthand; }) {
      read_keys(expand_shorthand(node, T::kShorthand), mistakes, declaration);
    } else {
      read_keys(node, mistakes, declaration);
    }
  }
  static void describe(T value, KeyInfo& info) {
    info.type = "map";
    info.nested = describe_keys([&](Keys& keys) { value.declare(keys); });
  }
};

// Looks up a node's `type` and reads the component's keys, and any that `beside` declares. A bare name stands
// for {type: name}.
std::shared_ptr<Component> read_component(std::string_view kind, const ConfigNode& node, Mistakes& mistakes,
                                          const Declaration& beside = {});

// A component's type and keys as it now holds them, defaults included.
ConfigNode resolved_keys(Component& component);

template <std::derived_from<Component> T>
struct Codec<std::shared_ptr<T>> {
  static void read(const ConfigNode& node, std::shared_ptr<T>& component, Mistakes& mistakes) {
    component = std::dynamic_pointer_cast<T>(read_component(T::kKind, node, mistakes));
  }
  static void describe(const std::shared_ptr<T>& component, KeyInfo& info) {
    info.type = T::kKind;
    info.fallback = component ? one_line(resolved_keys(*component)) : "";
  }
};

// Reads a whole tree, and throws one Mistake that lists all that is wrong with it.
template <class T>
T read_as(const ConfigNode& node) {
  T value{};
  Mistakes mistakes;
  mistakes.attempt(node.where, [&] { Codec<T>::read(node, value, mistakes); });
  mistakes.raise();
  return value;
}

}  // namespace retort
