#pragma once

#include "config/registry.h"

namespace retort {

void register_cross_entropy(Registry& registry);
void register_kd(Registry& registry);
void register_distances(Registry& registry);
void register_attention_transfer(Registry& registry);

inline void register_losses(Registry& registry) {
  register_cross_entropy(registry);
  register_kd(registry);
  register_distances(registry);
  register_attention_transfer(registry);
}

}  // namespace retort
