#include "optim/optimizer.h"

#include "config/keys.h"
#include "optim/built_ins.h"

namespace retort {
namespace {

void declare_settings(Keys& keys, GroupSettings& settings) {
  settings.where = keys.where();
  settings.rule->declare(keys);
  keys.optional("scheduler", settings.scheduler, "a scheduler for these parameters alone");
  keys.optional("name", settings.name, "the name of its rate in logs and checkpoints");
}

GroupSettings inherit(const GroupOverrides& overrides) {
  GroupSettings group;
  group.rule = overrides.inherited->clone();
  return group;
}

void declare_group(Keys& keys, GroupSettings& group) {
  keys.required("module", group.modules, "the modules or parameters in this group, as in student.fc");
  keys.check(!group.modules.empty(), "module", "name at least one module");
  declare_settings(keys, group);
}

}  // namespace

void Codec<GroupOverrides>::read(const ConfigNode& node, GroupOverrides& overrides, Mistakes& mistakes) {
  for (const ConfigNode& item : read_as<std::vector<ConfigNode>>(node)) {
    GroupSettings& group = overrides.groups.emplace_back(inherit(overrides));
    read_keys(item, mistakes, [&](Keys& keys) { declare_group(keys, group); });
  }
}

void Codec<GroupOverrides>::describe(const GroupOverrides& overrides, KeyInfo& info) {
  GroupSettings group = inherit(overrides);
  info.type = "list of map";
  info.nested = describe_keys([&](Keys& keys) { declare_group(keys, group); });
  for (KeyInfo& key : info.nested) {
    key.fallback.clear();  // A group's defaults are whatever its optimizer is given.
  }
}

Optimizer::Optimizer(std::shared_ptr<const UpdateRule> default_rule) : defaults(std::move(default_rule)) {
  own.rule = defaults->clone();
  module_wise.inherited = own.rule;
}

void Optimizer::declare(Keys& keys) {
  declare_settings(keys, own);
  keys.optional("modules", own.modules, "what it trains; required in a list of optimizers");
  keys.check(!keys.given("modules") || !own.modules.empty(), "modules", "name at least one module");
  keys.optional("module_wise_params", module_wise, "groups of parameters with settings of their own");
  keys.optional("no_decay", no_decay, "kinds of parameter that get no weight decay").one_of({"bias", "norm"});
  keys.optional("max_grad_norm", max_grad_norm, "clips its gradients, in place of the stage's limit")
      .above(0);
  keys.optional("scale_lr", scale_lr, "multiply every rate by the number of processes");
}

void register_optim(Registry& registry) {
  register_update_rules(registry);
  register_dot(registry);
  register_curves(registry);
  register_one_cycle(registry);
}

}  // namespace retort
