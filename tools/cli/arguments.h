#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "config/node.h"

namespace retort::cli {

struct Option {
  enum class Kind : uint8_t { kValue, kRepeated, kSwitch, kPositional, kRest };

  std::string name;
  // What the help calls its value, such as "FILE".
  std::string value_name;
  std::string help;
  Kind kind = Kind::kValue;
};

// What was typed after a command's name.
class Arguments {
 public:
  // An unknown or repeated option, or a word too many, is a Mistake.
  Arguments(const std::vector<std::string>& words, const std::vector<Option>& options);

  bool has(const std::string& name) const { return values_.contains(name); }
  // Empty if it was not given.
  std::string text(const std::string& name) const { return has(name) ? values_.at(name).back() : ""; }
  std::vector<std::string> all(const std::string& name) const;
  std::string required(const std::string& name) const;
  std::optional<int64_t> count(const std::string& name, int64_t minimum,
                               std::optional<int64_t> maximum = std::nullopt) const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace retort::cli
