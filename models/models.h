#pragma once

#include "config/registry.h"

namespace retort {

void register_mlp(Registry& registry);
void register_convnet(Registry& registry);
void register_cifar_resnets(Registry& registry);

// It has no default form, so it is not among `register_models`.
void register_layer_stack(Registry& registry);

inline void register_models(Registry& registry) {
  register_mlp(registry);
  register_convnet(registry);
  register_cifar_resnets(registry);
}

}  // namespace retort
