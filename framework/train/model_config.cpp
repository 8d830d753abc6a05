#include "train/model_config.h"

#include "config/keys.h"
#include "core/text.h"

namespace retort {

void ModelConfig::declare_shared(Keys& keys) {
  keys.optional("weights", weights,
                "where its starting weights come from; `random` says that none are meant");
  keys.optional("preprocessing", input.own, "the size and normalisation at which it sees the images");
  keys.optional("default_preprocessing", input.defaults,
                "the same, as published with its weights; a dataset's `normalize` replaces its mean and std");
  keys.optional("classes", classes, "its classes' names in order, or their number; its weights' by default");
  keys.optional("trained_classes", trained_classes, "the same after training; a run's config records it");
}

std::optional<int64_t> ModelConfig::num_classes() const {
  return parse_integer(resolved_keys(*architecture).text_of("num_classes"));
}

KnownClasses ModelConfig::standing_classes() const {
  return num_classes().value_or(classes.count) == classes.count ? classes : KnownClasses{};
}

void Codec<KnownClasses>::read(const ConfigNode& node, KnownClasses& classes, Mistakes& mistakes) {
  if (node.is_list()) {
    Codec<std::vector<std::string>>::read(node, classes.names, mistakes);
    classes.count = std::ssize(classes.names);
    return;
  }
  classes.count = parse_integer(node.text).value_or(-1);
  if (classes.count < 0) {
    throw Mistake(node.where, fmt::format("expected a list of names or a number, not {}", node.summary()));
  }
}

void Codec<KnownClasses>::describe(const KnownClasses& /*classes*/, KeyInfo& info) {
  info.type = "list of text";
}

void Codec<ModelConfig>::read(const ConfigNode& node, ModelConfig& model, Mistakes& mistakes) {
  model.architecture = std::dynamic_pointer_cast<Architecture>(
      read_component(Architecture::kKind, node, mistakes, [&](Keys& keys) { model.declare_shared(keys); }));
}

void Codec<ModelConfig>::describe(const ModelConfig& /*model*/, KeyInfo& info) {
  ModelConfig blank;
  info.type = Architecture::kKind;
  info.nested = describe_keys([&](Keys& keys) { blank.declare_shared(keys); });
}

}  // namespace retort
