#pragma once

#include "config/registry.h"

namespace retort {

void register_torchscript(Registry& registry);
void register_aot_inductor(Registry& registry);

inline void register_interop(Registry& registry) {
  register_torchscript(registry);
  register_aot_inductor(registry);
}

}  // namespace retort
