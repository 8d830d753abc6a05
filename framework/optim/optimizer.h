#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "config/codec.h"
#include "optim/scheduler.h"
#include "optim/update_rule.h"

namespace retort {

// The settings of an optimizer, or of one entry of its `module_wise_params`.
struct GroupSettings {
  std::vector<Located<std::string>> modules;
  std::string name;
  std::shared_ptr<UpdateRule> rule;
  std::shared_ptr<Scheduler> scheduler;
  Location where;
};

// The entries of `module_wise_params`. Each starts from a copy of `inherited`.
struct GroupOverrides {
  std::shared_ptr<const UpdateRule> inherited;
  std::vector<GroupSettings> groups;
};

template <>
struct Codec<GroupOverrides> {
  static void read(const ConfigNode& node, GroupOverrides& overrides, Mistakes& mistakes);
  static void describe(const GroupOverrides& overrides, KeyInfo& info);
};

// The config of one optimizer. OptimizerSet puts it to work.
class Optimizer : public Component {
 public:
  static constexpr std::string_view kKind = "optimizer";

  explicit Optimizer(std::shared_ptr<const UpdateRule> default_rule);

  void declare(Keys& keys) override;

  std::shared_ptr<const UpdateRule> defaults;
  GroupSettings own;
  GroupOverrides module_wise;
  std::vector<std::string> no_decay;
  std::optional<double> max_grad_norm;
  bool scale_lr = false;
};

// Registers the optimizers and the schedulers.
void register_optim(Registry& registry);

}  // namespace retort
