#include "weights/loading.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/dotted_names.h"
#include "weights/load_plan.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

bool fits_any(const std::string& name, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches_pattern(name, pattern); });
}

void check_patterns(std::string_view key, const std::vector<std::string>& patterns,
                    const std::vector<std::string>& names, std::string_view owner) {
  for (const std::string& pattern : patterns) {
    if (!any_matches_pattern(names, pattern)) {
      throw Mistake(fmt::format("'{}' in `{}` matches no tensor in {}", pattern, key, owner),
                    suggest_path(pattern, names));
    }
  }
}

// The prefixes under which `longer` has the most of the names in `shorter`, and at least half of them.
std::vector<std::string> fitting_prefixes(const std::vector<std::string>& longer,
                                          const std::vector<std::string>& shorter) {
  const std::set<std::string> wanted(shorter.begin(), shorter.end());
  std::map<std::string, size_t> hits;
  size_t most = (wanted.size() + 1) / 2;
  for (const std::string& name : longer) {
    for (size_t dot = name.find('.'); dot != std::string::npos; dot = name.find('.', dot + 1)) {
      if (wanted.contains(name.substr(dot + 1))) {
        most = std::max(most, ++hits[name.substr(0, dot)]);
      }
    }
  }
  std::vector<std::string> prefixes;
  for (const auto& [prefix, count] : hits) {
    if (count == most) {
      prefixes.push_back(prefix);
    }
  }
  return prefixes;
}

// A change to the config that would bring the missing tensors in, or "".
std::string remedy(const WeightsSource& source, const NamedTensors& from, const LoadReport& report) {
  if (report.missing.size() <= report.loaded.size()) {
    return {};
  }
  std::vector<std::string> changes;
  for (const std::string& prefix : fitting_prefixes(names_of(from), report.missing)) {
    changes.push_back(fmt::format("`prefix: {}`", join_path(source.prefix, prefix)));
  }
  for (const std::string& prefix : fitting_prefixes(report.missing, report.unexpected)) {
    changes.push_back(fmt::format("`rename: {{from: '', to: {}}}`", prefix));
  }
  return changes.empty() ? "" : fmt::format("the names would fit with {}", fmt::join(changes, " or "));
}

Mistake misfit(std::string_view origin, const std::vector<std::string>& faults, const std::string& hint) {
  return Mistake(fmt::format("{} do not fit the model\n  {}", origin, fmt::join(faults, "\n  ")), hint);
}

// In words, how the source's head differs; empty unless it is the same but for the number of classes.
std::string change_of_head(const std::vector<std::string>& head, const NamedTensors& from,
                           const NamedTensors& into) {
  const auto has_other_classes = [&](const std::string& name) {
    const at::IntArrayRef wanted = into.at(name).sizes();
    const at::IntArrayRef given = from.contains(name) ? from.at(name).sizes() : at::IntArrayRef();
    return !given.empty() && given[0] != wanted[0] && given.slice(1) == wanted.slice(1);
  };
  return head.empty() || !std::ranges::all_of(head, has_other_classes)
             ? ""
             : fmt::format("a new head for {} classes, in place of {}", into.at(head[0]).size(0),
                           from.at(head[0]).size(0));
}

LoadReport load_selected(const WeightsSource& source, const NamedTensors& destination,
                         const std::vector<std::string>& head) {
  std::vector<std::string> names = names_of(destination);
  check_patterns("modules", source.modules, names, "the model");
  const NamedTensors from = source.read();
  std::ranges::copy(names_of(from), std::back_inserter(names));
  check_patterns("skip", source.skip, names, "the model or its weights");

  const std::string new_head = change_of_head(head, from, destination);
  const LoadPlan plan(from, destination, [&](const std::string& name) {
    return (source.modules.empty() || fits_any(name, source.modules)) && !fits_any(name, source.skip) &&
           (new_head.empty() || !std::ranges::contains(head, name));
  });
  LoadReport report = plan.report();
  report.new_head = new_head;
  std::vector<std::string> faults = plan.faults(source.strict || report.loaded.empty());
  if (faults.empty() && report.loaded.empty()) {
    faults.emplace_back("nothing is selected");
  }
  if (!faults.empty()) {
    throw misfit("the weights in " + source.describe(), faults, remedy(source, from, report));
  }
  check_patterns("modules", source.modules, report.loaded, "what would be loaded");
  plan.copy();
  return report;
}

}  // namespace

std::string LoadReport::summary() const {
  std::string text = fmt::format("loaded {} tensor{}", loaded.size(), loaded.size() == 1 ? "" : "s");
  for (const auto& [label, names] :
       {std::pair{"skipped", &skipped}, {"missing", &missing}, {"unexpected", &unexpected}}) {
    if (!names->empty()) {
      text += fmt::format("; {} {}: {}", label, names->size(), list_some(*names));
    }
  }
  return new_head.empty() ? text : text + "; " + new_head;
}

LoadReport load_weights(const WeightsSource& source, const NamedTensors& destination,
                        const std::vector<std::string>& head) {
  try {
    return source.is_random() ? LoadReport{} : load_selected(source, destination, head);
  } catch (const Mistake& mistake) {
    throw mistake.at(source.where);
  }
}

void copy_tensors(const NamedTensors& from, const NamedTensors& into) {
  const LoadPlan plan(from, into, [](const std::string& /*name*/) { return true; });
  if (const std::vector<std::string> faults = plan.faults(/*strict=*/true); !faults.empty()) {
    throw misfit("the tensors", faults, {});
  }
  plan.copy();
}

}  // namespace retort
