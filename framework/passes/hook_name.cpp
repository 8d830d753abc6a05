#include "passes/hook_name.h"

#include "core/error.h"
#include "core/text.h"

namespace retort {

size_t HookName::call_among(size_t calls, const std::string& full_name) const {
  const auto count = static_cast<int64_t>(calls);
  const int64_t index = call.value_or(0);
  if ((!call && count > 1) || index >= count || index < -count) {
    throw Mistake(fmt::format("{} is called {} in a forward pass", full_name,
                              count == 1 ? "once" : fmt::format("{} times", count)),
                  fmt::format("name the call, from {0}#0 to {0}#{1}", full_name, count - 1));
  }
  return static_cast<size_t>(index < 0 ? index + count : index);
}

HookName parse_hook_name(const std::string& text) {
  HookName name;
  name.module = text;
  if (const size_t at = name.module.find('@'); at != std::string::npos) {
    const std::string side = name.module.substr(at);
    if (side != "@input" && side != "@output") {
      throw Mistake(fmt::format("'{}' is no side of a module", side), suggest(side, {"@input", "@output"}));
    }
    name.wants_input = side == "@input";
    name.module.resize(at);
  }
  if (const size_t hash = name.module.find('#'); hash != std::string::npos) {
    name.call = parse_integer(name.module.substr(hash + 1));
    if (!name.call || hash == 0) {
      throw Mistake(
          fmt::format("'{}' names no call: write a module, '#' and a number, as in relu#0", name.module));
    }
    name.module.resize(hash);
  }
  return name;
}

}  // namespace retort
