#include "train/run_inputs.h"

#include "config/building.h"
#include "core/hash.h"
#include "weights/tensor_bytes.h"

namespace retort {

void LoadedWeights::declare(Keys& keys) {
  keys.required("fingerprint", fingerprint, "a hash of the tensors that were loaded");
  keys.required("unloaded", unloaded, "the tensors that were not");
}

void RunInputs::declare(Keys& keys) {
  keys.required("datasets", datasets, "a hash of each dataset's samples and labels");
  keys.required("models", models, "each model that has `weights`");
}

ConfigNode RunInputs::tree() const {
  ConfigNode data = ConfigNode::map();
  for (const auto& [name, fingerprint, where] : datasets) {
    data.set(name, tree_of(fingerprint));
  }
  ConfigNode weights = ConfigNode::map();
  for (const auto& [name, loaded, where] : models) {
    weights.set(
        name, map_of({{"fingerprint", tree_of(loaded.fingerprint)}, {"unloaded", tree_of(loaded.unloaded)}}));
  }
  return map_of({{"datasets", data}, {"models", weights}});
}

std::string fingerprint_of(const NamedTensors& tensors) {
  uint64_t hash = 0;
  for (const auto& [name, tensor] : tensors) {
    hash = hash_bytes(bytes_of(tensor).view, hash_bytes(name, hash));
  }
  return hash_text(hash);
}

}  // namespace retort
