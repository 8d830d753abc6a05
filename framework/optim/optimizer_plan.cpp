#include "optim/optimizer_plan.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <set>

namespace retort {
namespace {

constexpr size_t kMostNamesShown = 3;

// Places in the plan's list of trainable tensors.
using Selection = std::set<size_t>;

// Moves the members of `wanted` out of `pool`, and returns those that were not there.
Selection take(Selection& pool, const Selection& wanted) {
  Selection absent = wanted;
  std::erase_if(absent, [&](size_t index) { return pool.erase(index) > 0; });
  return absent;
}

std::string name_for(const GroupSettings& settings) {
  std::string name;
  for (const Located<std::string>& module : settings.modules) {
    name += (name.empty() ? "" : "+") + module.value;
  }
  return settings.name.empty() ? name : settings.name;
}

class Assigner {
 public:
  Assigner(const OptimizerPlan& plan, Mistakes& mistakes) : plan_(plan), mistakes_(mistakes) {
    for (size_t index = 0; index < plan.trainable.size(); ++index) {
      everything_.insert(index);
    }
  }

  std::vector<std::vector<GroupAssignment>> assign() {
    std::vector<std::vector<GroupAssignment>> assignments;
    Selection unclaimed = everything_;
    for (const auto& optimizer : plan_.optimizers) {
      const Selection scope = scope_of(*optimizer);
      refuse(take(unclaimed, scope), optimizer->where, "an earlier optimizer already trains");
      assignments.push_back(split(*optimizer, scope));
    }
    if (scopes_are_known_) {
      refuse(unclaimed, plan_.where, "no optimizer trains",
             "add each to an optimizer's `modules`, or to its model's `frozen_modules`");
    }
    return assignments;
  }

 private:
  Selection scope_of(const Optimizer& optimizer) {
    const size_t earlier_mistakes = mistakes_.count();
    Selection scope = select(optimizer.own.modules);
    if (optimizer.own.modules.empty() && plan_.optimizers.size() == 1) {
      scope = everything_;
    } else if (optimizer.own.modules.empty()) {
      mistakes_.add(
          Mistake(optimizer.where, "each optimizer in a list needs 'modules', to say what it trains"));
    }
    scopes_are_known_ = scopes_are_known_ && mistakes_.count() == earlier_mistakes;
    return scope;
  }

  std::vector<GroupAssignment> split(const Optimizer& optimizer, const Selection& scope) {
    std::vector<GroupAssignment> groups;
    Selection rest = scope;
    for (const GroupSettings& group : optimizer.module_wise.groups) {
      const Selection members = select(group.modules);
      Selection taken_twice = take(rest, members);
      Selection outside = taken_twice;
      take(outside, scope);
      take(taken_twice, outside);
      refuse(taken_twice, group.where, "an earlier group already holds", "groups cannot overlap");
      if (scopes_are_known_) {
        refuse(outside, group.where, "this optimizer's `modules` leave out");
      }
      groups.push_back(assignment(name_for(group), group, members));
    }
    if (!rest.empty()) {
      const bool is_default = plan_.optimizers.size() == 1 && optimizer.own.name.empty();
      groups.insert(groups.begin(),
                    assignment(is_default ? "default" : name_for(optimizer.own), optimizer.own, rest));
    }
    return groups;
  }

  GroupAssignment assignment(const std::string& name, const GroupSettings& settings,
                             const Selection& members) {
    if (!names_.insert(name).second && mistakes_.count() == 0) {
      mistakes_.add(Mistake(settings.where, fmt::format("two groups are called '{}'", name),
                            "give one another `name`"));
    }
    GroupAssignment group{name, settings, {}};
    for (const size_t index : members) {
      group.tensors.push_back(plan_.trainable[index]);
    }
    return group;
  }

  Selection select(const std::vector<Located<std::string>>& modules) {
    Selection selection;
    for (const Located<std::string>& module : modules) {
      mistakes_.attempt(module.where, [&] { selection.merge(trainable_under(module)); });
    }
    return selection;
  }

  Selection trainable_under(const Located<std::string>& module) const {
    const std::vector<at::Tensor> parameters = plan_.select(module);
    Selection selection = everything_;
    std::erase_if(selection, [&](size_t index) {
      const at::Tensor& trainable = plan_.trainable[index].tensor;
      return std::ranges::none_of(parameters,
                                  [&](const at::Tensor& tensor) { return tensor.is_same(trainable); });
    });
    if (selection.empty()) {
      throw Mistake(fmt::format("nothing in '{}' trains in this stage", module.value),
                    parameters.empty() ? "it has no parameters" : "it is frozen, or no loss depends on it");
    }
    return selection;
  }

  void refuse(const Selection& tensors, const Location& where, std::string_view fault,
              const std::string& hint = {}) {
    if (tensors.empty()) {
      return;
    }
    std::vector<std::string> names;
    for (const size_t index : tensors) {
      if (names.size() < kMostNamesShown) {
        names.push_back(plan_.trainable[index].name);
      }
    }
    const size_t others = tensors.size() - names.size();
    mistakes_.add(Mistake(where,
                          fmt::format("{} {}{}", fault, fmt::join(names, ", "),
                                      others > 0 ? fmt::format(" and {} more", others) : ""),
                          hint));
  }

  const OptimizerPlan& plan_;
  Mistakes& mistakes_;
  Selection everything_;
  std::set<std::string> names_;
  bool scopes_are_known_ = true;  // After a misspelt module, what is left out says nothing new.
};

}  // namespace

std::vector<std::vector<GroupAssignment>> assign_groups(const OptimizerPlan& plan, Mistakes& mistakes) {
  return Assigner(plan, mistakes).assign();
}

}  // namespace retort
