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

  // For one that takes `like`: the keys that this value decides unless the first is given, and how.
  virtual std::vector<std::string> size_keys() const { return {}; }
  virtual void size_like(Value /*wanted*/) {}

  std::optional<Located<std::string>> input;
  std::optional<Located<std::string>> like;

 protected:
  virtual void declare_own(Keys& /*keys*/) {}
};

// One whose number of output channels is given, or is that of the value under `like`.
class WidthAdaptation : public Adaptation {
 public:
  explicit WidthAdaptation(std::string width_key = "out_channels") : width_key_(std::move(width_key)) {}

  std::vector<std::string> size_keys() const final { return {width_key_}; }
  void size_like(Value wanted) final { width_ = wanted.info().channels(); }

 protected:
  // `is_implied` if some other key has decided it.
  void declare_width(Keys& keys, bool is_implied = false);
  int64_t width() const;

 private:
  std::string width_key_;
  std::optional<int64_t> width_;
};

// For an adaptation whose `like` nothing has looked up.
Mistake like_is_out_of_reach(const Adaptation& adaptation);

// Declares a size that is one number, or two for height and width. An empty default makes it required.
void declare_pair(Keys& keys, std::string_view name, Shape& pair, int64_t minimum, std::string_view help);

void register_weighted_adaptations(Registry& registry);
void register_simple_adaptations(Registry& registry);
void register_align(Registry& registry);
void register_distillation_heads(Registry& registry);
void register_upright(Registry& registry);

inline void register_adaptations(Registry& registry) {
  register_weighted_adaptations(registry);
  register_align(registry);
  register_distillation_heads(registry);
  register_simple_adaptations(registry);
  register_upright(registry);
}

}  // namespace retort
