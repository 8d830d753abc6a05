#include "config/keys.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

#include "core/text.h"

namespace retort {

void read_keys(const ConfigNode& node, Mistakes& mistakes, const Declaration& declaration) {
  if (!node.is_map()) {
    mistakes.add(Mistake(node.where, fmt::format("expected a map of keys, not {}", node.summary())));
    return;
  }
  Keys keys(&node, &mistakes);
  declaration(keys);
  keys.report_unknown_and_missing();
}

std::vector<KeyInfo> describe_keys(const Declaration& declaration) {
  Keys keys(nullptr, nullptr);
  declaration(keys);
  return keys.declared_;
}

Keys::Keys(const ConfigNode* node, Mistakes* mistakes)
    : node_(node), mistakes_(mistakes), earlier_mistakes_(mistakes != nullptr ? mistakes->count() : 0) {}

void Keys::check(bool holds, std::string_view key, const std::string& message) {
  if (!holds && node_ != nullptr && !lacks_required_ && mistakes_->count() == earlier_mistakes_) {
    mistakes_->add(Mistake(where(key), message));
  }
}

bool Keys::given(std::string_view name) const {
  const ConfigNode* value = node_ != nullptr ? node_->find(name) : nullptr;
  return value != nullptr && !value->is_null();
}

Location Keys::where(std::string_view name) const {
  if (node_ == nullptr) {
    return {};
  }
  return given(name) ? node_->find(name)->where : node_->where;
}

const ConfigNode* Keys::note(std::string_view name, std::string_view help, bool is_required) {
  KeyInfo& info = declared_.emplace_back();
  info.name = name;
  info.help = help;
  info.required = is_required;
  lacks_required_ = lacks_required_ || (is_required && !given(name));
  return given(name) ? node_->find(name) : nullptr;
}

void Keys::report_unknown_and_missing() {
  std::vector<std::string> names;
  for (const KeyInfo& info : declared_) {
    names.push_back(info.name);
    if (info.required && !given(info.name)) {
      mistakes_->add(Mistake(node_->where, fmt::format("'{}' is required: {}", info.name, info.help)));
    }
  }
  for (const ConfigNode& entry : node_->children) {
    if (!std::ranges::contains(names, entry.key)) {
      const bool lacks_space = entry.is_null() && entry.key.contains(':');
      mistakes_->add(Mistake(entry.where, fmt::format("unknown key '{}'", entry.key),
                             lacks_space ? "YAML needs a space after the colon" : suggest(entry.key, names)));
    }
  }
}

Keys::Rules& Keys::Rules::at_least(double bound) {
  return bounded("at least", bound, [](double value, double limit) { return value >= limit; });
}

Keys::Rules& Keys::Rules::above(double bound) {
  return bounded("above", bound, [](double value, double limit) { return value > limit; });
}

Keys::Rules& Keys::Rules::at_most(double bound) {
  return bounded("at most", bound, [](double value, double limit) { return value <= limit; });
}

Keys::Rules& Keys::Rules::below(double bound) {
  return bounded("below", bound, [](double value, double limit) { return value < limit; });
}

Keys::Rules& Keys::Rules::one_of(const std::vector<std::string>& choices) {
  keys_.declared_.back().rules.push_back(fmt::format("one of {}", fmt::join(choices, ", ")));
  for (const ConfigNode* item : items()) {
    if (!std::ranges::contains(choices, item->text)) {
      keys_.mistakes_->add(Mistake(item->where, fmt::format("{} is not one of the choices", item->summary()),
                                   suggest(item->text, choices)));
    }
  }
  return *this;
}

Keys::Rules& Keys::Rules::length(size_t items) {
  keys_.declared_.back().rules.push_back(fmt::format("{} items", items));
  if (node_ != nullptr && (node_->is_list() ? node_->children.size() : 1) != items) {
    keys_.mistakes_->add(Mistake(node_->where, fmt::format("expected a list of {} items", items)));
  }
  return *this;
}

Keys::Rules& Keys::Rules::bounded(std::string_view relation, double bound, bool (*holds)(double, double)) {
  const std::string rule = fmt::format("{} {}", relation, bound);
  keys_.declared_.back().rules.push_back(rule);
  for (const ConfigNode* item : items()) {
    if (const auto value = parse_number(item->text); value && !holds(*value, bound)) {
      keys_.mistakes_->add(Mistake(item->where, fmt::format("must be {}, not {}", rule, item->text)));
    }
  }
  return *this;
}

std::vector<const ConfigNode*> Keys::Rules::items() const {
  std::vector<const ConfigNode*> items;
  if (node_ != nullptr && node_->is_list()) {
    for (const ConfigNode& item : node_->children) {
      items.push_back(&item);
    }
  } else if (node_ != nullptr) {
    items.push_back(node_);
  }
  return items;
}

}  // namespace retort
