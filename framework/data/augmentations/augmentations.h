#pragma once

#include "config/registry.h"

namespace retort {

void register_auto_augments(Registry& registry);
void register_color_jitter(Registry& registry);
void register_grayscales(Registry& registry);
void register_mixers(Registry& registry);
void register_random_erasing(Registry& registry);
void register_random_rotation(Registry& registry);

inline void register_augmentations(Registry& registry) {
  register_color_jitter(registry);
  register_grayscales(registry);
  register_random_rotation(registry);
  register_auto_augments(registry);
  register_random_erasing(registry);
  register_mixers(registry);
}

}  // namespace retort
