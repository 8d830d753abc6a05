#pragma once

#include "nn/attention.h"

// Dosovitskiy et al. (2021), written once. Each library has its own names and initialisation for it.
namespace retort {

struct VitSizes {
  int64_t patch;
  int64_t width;
  int64_t layers;
  int64_t heads;
  int64_t hidden = 4 * width;
  double eps = 1e-6;
  Activation activation = Activation::kGelu;
};

// A module's dotted path, and how its tensors start. An empty path leaves out a module that may be missing.
struct VitPart {
  std::string path = {};
  Initialization init = {};
};

struct VitDropout {
  std::string path = {};
  double share = 0;
};

// The modules of a block, in the order in which they run.
struct VitBlockStyle {
  std::string type;
  std::string norm1;
  std::string attention;
  // All but the sizes.
  AttentionOptions attention_options;
  VitPart attention_output;
  VitDropout attention_output_dropout;
  // Stochastic depth, whose share rises from 0 in the first block to this one in the last.
  VitDropout skip1 = {};
  std::string norm2;
  VitPart expansion;
  std::string activation;
  VitDropout hidden_dropout = {};
  VitPart contraction;
  VitDropout output_dropout;
  VitDropout skip2 = {};
};

// A parameter that is named in the parent of the module that uses it.
struct VitTensor {
  std::string name;
  Fill fill;
};

// A token that goes before the patches, and the modules that turn its last state into scores.
struct VitReadout {
  VitTensor token;
  std::string pool;
  VitDropout dropout = {};
  VitPart head;
};

// The modules of the whole, in the order in which they run.
struct VitStyle {
  VitPart patch_projection;
  std::string patch_flattening;
  std::string add_tokens;
  std::string add_positions;
  VitTensor positions;
  VitDropout embedding_dropout;
  // A block's number follows this.
  std::string block_prefix;
  VitBlockStyle block;
  std::string norm;
  // The output is the mean of their scores.
  std::vector<VitReadout> readouts;
};

// For images of exactly the shape `image`, which is [C, H, W].
std::shared_ptr<Module> make_vit(const VitStyle& style, const VitSizes& sizes, const Shape& image,
                                 int64_t classes);

}  // namespace retort
