#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace retort {

// One value of a config, which knows where it was typed.
struct ConfigNode {
  enum class Kind : uint8_t { kNull, kScalar, kList, kMap };

  Kind kind = Kind::kNull;
  std::string key;  // Its name in the map that holds it.
  std::string text;
  std::vector<ConfigNode> children;
  Location where;

  static ConfigNode scalar(std::string text);
  static ConfigNode list();
  static ConfigNode map();

  bool is_null() const { return kind == Kind::kNull; }
  bool is_scalar() const { return kind == Kind::kScalar; }
  bool is_list() const { return kind == Kind::kList; }
  bool is_map() const { return kind == Kind::kMap; }

  // A map's entry, or null.
  const ConfigNode* find(std::string_view name) const;
  ConfigNode* find(std::string_view name);
  // The text of a map's entry, or "".
  std::string text_of(std::string_view name) const;

  // Adds a map's entry, or replaces it where it stands.
  ConfigNode& set(std::string name, ConfigNode value);
  void erase(std::string_view name);

  // For messages: "a list", "a map", "nothing" or the quoted text.
  std::string summary() const;
};

}  // namespace retort
