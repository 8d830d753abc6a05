#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"

namespace retort {

class Keys;

// Anything that a config names with `type:`. Each kind has a base class with a `kKind` constant.
class Component {
 public:
  virtual ~Component() = default;

  // States the component's keys, once, for reading, checking and `retort list` alike.
  virtual void declare(Keys& /*keys*/) {}

  std::string type;
  Location where;
};

// Every component, by kind and name.
class Registry {
 public:
  struct Entry {
    std::string kind;
    std::string name;
    std::string help;
    std::function<std::shared_ptr<Component>()> create;
  };

  // Registers `T(arguments...)` under its base class's kind, replacing an entry of the same name.
  template <std::derived_from<Component> T, class... Arguments>
  void add(std::string name, std::string help, Arguments... arguments) {
    add_entry({std::string(T::kKind), std::move(name), std::move(help),
               [... arguments = std::move(arguments)] { return std::make_shared<T>(arguments...); }});
  }

  // An unknown name is a Mistake that suggests the nearest.
  const Entry& find(std::string_view kind, std::string_view name) const;

  const std::vector<Entry>& entries() const { return entries_; }
  std::vector<std::string> kinds() const;
  std::vector<std::string> names(std::string_view kind) const;

 private:
  void add_entry(Entry entry);

  std::vector<Entry> entries_;
};

// The one registry of the process.
Registry& registry();

}  // namespace retort
