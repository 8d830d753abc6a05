#pragma once

#include "config/registry.h"

namespace retort {

void register_update_rules(Registry& registry);
void register_dot(Registry& registry);
void register_curves(Registry& registry);
void register_one_cycle(Registry& registry);

}  // namespace retort
