#include "optim/update_rule.h"

#include <spdlog/fmt/fmt.h>

#include "config/keys.h"

namespace retort {
namespace {

std::vector<KeyInfo> settings_of(const UpdateRule& rule) {
  return describe_keys([copy = rule.clone()](Keys& keys) { copy->declare(keys); });
}

}  // namespace

void UpdateRule::declare(Keys& keys) {
  keys.optional("lr", lr, "learning rate").at_least(0);
  keys.optional("weight_decay", weight_decay, "weight decay").at_least(0);
  keys.optional("maximize", maximize, "climb the loss instead of descending it");
  declare_own(keys);
}

std::string UpdateRule::describe(const UpdateRule& defaults) const {
  const std::vector<KeyInfo> settings = settings_of(*this);
  const std::vector<KeyInfo> default_settings = settings_of(defaults);
  std::string text = fmt::format("lr {}", lr);
  for (size_t index = 0; index < settings.size(); ++index) {
    const KeyInfo& setting = settings[index];
    if (setting.name != "lr" && setting.fallback != default_settings[index].fallback) {
      text += fmt::format(", {} {}", setting.name, setting.fallback);
    }
  }
  return text;
}

}  // namespace retort
