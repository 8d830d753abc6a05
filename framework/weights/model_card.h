#pragma once

#include "config/node.h"
#include "weights/weights_source.h"

namespace retort {

// What timm's or transformers' config.json and preprocessor_config.json say of the weights beside them.
struct ModelCard {
  // `type` and its keys. A type that Retort lacks keeps the publisher's name.
  ConfigNode architecture = ConfigNode::map();
  // `default_preprocessing` and `classes`, where they are known.
  ConfigNode traits = ConfigNode::map();
};

// For weights on the hub or in a folder. It is empty if they come with no such files.
ModelCard read_model_card(const WeightsSource& source);

}  // namespace retort
