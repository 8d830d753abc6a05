#pragma once

#include "config/keys.h"
#include "nn/module.h"

namespace retort {

// A module that a stage adds to a model, in its `sequential` or as a side branch.
class Adaptation : public Component {
 public:
  static constexpr std::string_view kKind = "adaptation";

  void declare(Keys& keys) final {
    keys.optional("input", input, "the value that this hangs off as a side branch, such as layer3");
    declare_own(keys);
  }

  // Makes the module, sized for `value`.
  virtual std::shared_ptr<Module> build(Value value) const = 0;

  std::optional<Located<std::string>> input;

 protected:
  virtual void declare_own(Keys& /*keys*/) {}
};

// Declares a size that is one number, or two for height and width. An empty default makes it required.
void declare_pair(Keys& keys, std::string_view name, Shape& pair, int64_t minimum, std::string_view help);

void register_weighted_adaptations(Registry& registry);
void register_simple_adaptations(Registry& registry);

}  // namespace retort
