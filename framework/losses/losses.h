#pragma once

#include "config/registry.h"

namespace retort {

void register_cross_entropy(Registry& registry);
void register_kd(Registry& registry);
void register_dkd(Registry& registry);
void register_dist(Registry& registry);
void register_wsl(Registry& registry);
void register_streamlined(Registry& registry);
void register_pseudo_labels(Registry& registry);
void register_distances(Registry& registry);
void register_attention_transfer(Registry& registry);
void register_nst(Registry& registry);
void register_fsp(Registry& registry);
void register_factor_transfer(Registry& registry);
void register_activation_boundaries(Registry& registry);
void register_ofd(Registry& registry);
void register_vid(Registry& registry);
void register_pad(Registry& registry);
void register_review(Registry& registry);
void register_ickd(Registry& registry);
void register_srd(Registry& registry);
void register_mgd(Registry& registry);
void register_cwd(Registry& registry);
void register_pefd(Registry& registry);
void register_dist_features(Registry& registry);
void register_rkd(Registry& registry);
void register_pkt(Registry& registry);
void register_sp(Registry& registry);
void register_cckd(Registry& registry);
void register_crd(Registry& registry);
void register_sskd(Registry& registry);
void register_parameter_distance(Registry& registry);

inline void register_losses(Registry& registry) {
  register_cross_entropy(registry);
  register_kd(registry);
  register_dkd(registry);
  register_dist(registry);
  register_wsl(registry);
  register_streamlined(registry);
  register_pseudo_labels(registry);
  register_distances(registry);
  register_attention_transfer(registry);
  register_nst(registry);
  register_fsp(registry);
  register_factor_transfer(registry);
  register_activation_boundaries(registry);
  register_ofd(registry);
  register_vid(registry);
  register_pad(registry);
  register_review(registry);
  register_ickd(registry);
  register_srd(registry);
  register_mgd(registry);
  register_cwd(registry);
  register_pefd(registry);
  register_dist_features(registry);
  register_rkd(registry);
  register_pkt(registry);
  register_sp(registry);
  register_cckd(registry);
  register_crd(registry);
  register_sskd(registry);
  register_parameter_distance(registry);
}

}  // namespace retort
