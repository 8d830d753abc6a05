#include "weights/final_weights.h"

#include "config/building.h"
#include "config/keys.h"
#include "core/folders.h"
#include "core/hash.h"
#include "core/log.h"
#include "weights/safetensors.h"
#include "weights/shared_bytes.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

std::string checksum_of(const fs::path& file) { return hash_text(hash_bytes(map_file(file).view)); }

}  // namespace

void FinalWeights::Entry::declare(Keys& keys) {
  keys.required("name", name, "the file's name, without its ending");
  keys.required("model", model, "whose weights it holds");
  keys.required("checksum", checksum, "a hash of the file");
  keys.required("stage", stage, "the stage that they come from");
  keys.required("epoch", epoch, "its epoch");
  keys.required("step", step, "the run's step");
  keys.optional("redesigned_in", redesigned_in, "the stage whose redesign they are for");
  keys.optional("adaptation_tensors", adaptation_tensors, "the tensors that are no part of the plain model");
  keys.check(!name.contains('/'), "name", "must be a file's name, and no path");
}

ConfigNode FinalWeights::Entry::tree() const {
  ConfigNode map = map_of({{"name", tree_of(name)},
                           {"model", tree_of(model)},
                           {"checksum", tree_of(checksum)},
                           {"stage", tree_of(stage)},
                           {"epoch", tree_of(epoch)},
                           {"step", tree_of(step)}});
  if (!redesigned_in.empty()) {
    map.set("redesigned_in", tree_of(redesigned_in));
    map.set("adaptation_tensors", tree_of(adaptation_tensors));
  }
  return map;
}

FinalWeights::FinalWeights(RunLayout run) : run_(std::move(run)) {
  if (!fs::exists(run_.weights_list())) {
    return;
  }
  try {
    entries_ =
        read_as<std::vector<Entry>>(parse_yaml(read_file(run_.weights_list()), run_.weights_list().string()));
  } catch (const Mistake& damage) {  // The checkpoints hold all that it tells.
    log_warning(damage.what());
  }
}

void FinalWeights::add(const WeightsChoice& choice, const RunWeights& weights) {
  const NamedTensors adaptations = weights.redesigned_in.empty() ? NamedTensors{} : weights.adaptations;
  NamedTensors tensors = weights.plain;
  tensors.insert(adaptations.begin(), adaptations.end());
  const fs::path file = run_.weights_of(choice.name());
  make_folder(run_.weights());
  write_safetensors(file, tensors);

  const CheckpointInfo& source = weights.sources.front();
  std::erase_if(entries_, [&](const Entry& entry) { return entry.name == choice.name(); });
  entries_.push_back({choice.name(), weights.model, checksum_of(file), source.stage, source.epoch,
                      source.step, weights.redesigned_in, names_of(adaptations)});
  ConfigNode list = ConfigNode::list();
  std::ranges::transform(entries_, std::back_inserter(list.children), &Entry::tree);
  write_file_atomically(run_.weights_list(), to_yaml(list));
}

void FinalWeights::remove_all() {
  for (const Entry& entry : std::exchange(entries_, {})) {
    fs::remove(run_.weights_of(entry.name));
  }
  fs::remove(run_.weights_list());
}

std::vector<std::string> FinalWeights::models() const {
  std::vector<std::string> models;
  for (const Entry& entry : entries_) {
    if (!std::ranges::contains(models, entry.model)) {
      models.push_back(entry.model);
    }
  }
  return models;
}

std::optional<RunWeights> FinalWeights::read(const WeightsChoice& choice) const {
  const auto entry = std::ranges::find(entries_, choice.name(), &Entry::name);
  const fs::path file = run_.weights_of(choice.name());
  if (entry == entries_.end() || choice.average > 1 || choice.step || !choice.stage.empty() ||
      !fs::exists(file)) {
    return std::nullopt;
  }
  if (checksum_of(file) != entry->checksum) {
    log_warning(fmt::format("'{}' has changed since the run wrote it, so it is not used", file.string()));
    return std::nullopt;
  }
  RunWeights weights{entry->model, read_safetensors(file), {}, entry->redesigned_in, {CheckpointInfo()}};
  for (const std::string& name : entry->adaptation_tensors) {
    weights.adaptations.insert(weights.plain.extract(name));
  }
  weights.sources.front().stage = entry->stage;
  weights.sources.front().epoch = entry->epoch;
  weights.sources.front().step = entry->step;
  return weights;
}

}  // namespace retort
