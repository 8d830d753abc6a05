#include "passes/other_inputs.h"

#include <c10/util/ScopeExit.h>

#include "core/dotted_names.h"
#include "core/text.h"

namespace retort {

Value OtherInputs::run_on(const Located<std::string>& input, const std::string& model, Value plain) {
  const std::string& name = input.value;
  const DerivedInput* derived = find(name);
  const Value replacement =
      derived != nullptr ? record(name, *derived) : recorder_.name_rows(recorder_.input(name), name);
  const std::string layer = derived != nullptr ? derived->layer() : "";
  const Value original =
      layer.empty() ? recorder_.input("inputs") : lookup_({join_path(model, layer), input.where});
  Rerun& rerun = reruns_.try_emplace({name, original.id}, original, replacement, fmt::format("({})", name))
                     .first->second;
  if (const std::optional<Value> value = rerun.of(plain)) {
    return *value;
  }
  throw Mistake(fmt::format("this value is not computed from {} alone, where '{}' enters",
                            layer.empty() ? "the images" : join_path(model, layer), name),
                "a value before that layer is not, nor one that a skip connection round it leads to");
}

// Null for the unlabelled samples.
const DerivedInput* OtherInputs::find(const std::string& name) const {
  if (const auto* entry = find_named(declared_, name)) {
    return entry->value.get();
  }
  if (name != kUnlabelled) {
    std::vector<std::string> names{kUnlabelled};
    names.append_range(declared_ | std::views::transform(&Named<std::shared_ptr<DerivedInput>>::name));
    throw Mistake(fmt::format("this stage has no input '{}'", name), suggest(name, names));
  }
  if (!recorder_.example().contains(name)) {
    throw Mistake("this stage has no unlabelled data", "name a dataset as `train: {unlabelled: ...}`");
  }
  return nullptr;
}

Value OtherInputs::record(const std::string& name, const DerivedInput& input) {
  if (recorded_.contains(name)) {
    return recorded_.at(name);
  }
  if (!recording_.insert(name).second) {
    throw Mistake(input.where, fmt::format("the input '{}' depends on itself", name));
  }
  const auto done = c10::make_scope_exit([&] { recording_.erase(name); });
  const auto number = [&](const ScheduledNumber& scheduled) {
    const std::string entry = fmt::format("schedule {}", scheduled_entries_.size());
    scheduled_entries_[entry] = &scheduled;
    return recorder_.input(entry, at::scalar_tensor(scheduled.lowest(), at::kDouble));
  };
  try {
    const auto [layer, arguments] =
        input.recipe({[&](const std::string& entry) { return recorder_.input(entry); }, lookup_, number});
    recorder_.name_modules(fmt::format("({})", name), *layer);
    return recorded_[name] = recorder_.name_rows((*layer)(arguments), name);
  } catch (const Mistake& mistake) {
    throw mistake.at(input.where);
  }
}

}  // namespace retort
