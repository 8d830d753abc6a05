#pragma once

#include "config/registry.h"

namespace retort {

void register_mlp(Registry& registry);
void register_convnet(Registry& registry);
void register_cifar_resnets(Registry& registry);
void register_cifar_wide_resnets(Registry& registry);
void register_resnets(Registry& registry);
void register_mobilenet_v2(Registry& registry);
void register_mobilenet_v3(Registry& registry);
void register_efficientnet(Registry& registry);
void register_shufflenets(Registry& registry);
void register_densenets(Registry& registry);
void register_vggs(Registry& registry);
void register_torchvision_vits(Registry& registry);
void register_timm_vits(Registry& registry);
void register_hub_vit(Registry& registry);

// It has no default form, so it is not among `register_models`.
void register_layer_stack(Registry& registry);

inline void register_models(Registry& registry) {
  register_mlp(registry);
  register_convnet(registry);
  register_cifar_resnets(registry);
  register_cifar_wide_resnets(registry);
  register_resnets(registry);
  register_mobilenet_v2(registry);
  register_mobilenet_v3(registry);
  register_efficientnet(registry);
  register_shufflenets(registry);
  register_densenets(registry);
  register_vggs(registry);
  register_torchvision_vits(registry);
  register_timm_vits(registry);
  register_hub_vit(registry);
}

}  // namespace retort
