#pragma once

#include <spdlog/fmt/fmt.h>

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "config/node.h"

// Makes trees to be written as YAML.

namespace retort {

inline ConfigNode tree_of(std::string text) { return ConfigNode::scalar(std::move(text)); }

template <class T>
  requires std::is_arithmetic_v<T>
ConfigNode tree_of(T number) {
  return ConfigNode::scalar(fmt::to_string(number));
}

template <class T>
ConfigNode tree_of(const std::vector<T>& items) {
  ConfigNode list = ConfigNode::list();
  for (const T& item : items) {
    list.children.push_back(tree_of(item));
  }
  return list;
}

inline ConfigNode map_of(const std::vector<std::pair<std::string, ConfigNode>>& entries) {
  ConfigNode map = ConfigNode::map();
  for (const auto& [name, value] : entries) {
    map.set(name, value);
  }
  return map;
}

}  // namespace retort
