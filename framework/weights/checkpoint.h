#pragma once

#include <string>
#include <vector>

#include "core/files.h"
#include "weights/checkpoint_info.h"
#include "weights/named_tensors.h"

namespace retort {

// A checkpoint that is incomplete, or whose bytes have changed since it was written.
class Damage : public Mistake {
 public:
  Damage(const fs::path& folder, const std::string& cause);

  const fs::path& folder() const { return *folder_; }

 private:
  std::shared_ptr<const fs::path> folder_;  // Copying an exception must not throw.
};

// A checkpoint on disk. Each file is held against its checksum when it is read.
class Checkpoint {
 public:
  explicit Checkpoint(fs::path folder);

  const fs::path& folder() const { return folder_; }
  const CheckpointInfo& info() const { return info_; }

  // The same for every copy of this checkpoint, and for no other.
  std::string identity() const;

  NamedTensors state() const;
  ConfigNode config() const { return read_yaml("config.yaml"); }
  // What the run read from outside, by which a resumed run knows that nothing has changed.
  ConfigNode inputs() const { return read_yaml("inputs.yaml"); }

 private:
  void verify(const std::string& file) const;
  ConfigNode read_yaml(const std::string& file) const;

  fs::path folder_;
  CheckpointInfo info_;
};

// A checkpoint in memory, which training no longer touches.
struct Snapshot {
  CheckpointInfo info;
  std::string encoded_state;
  ConfigNode config;
  ConfigNode inputs;
};

// Such as "step-00000120".
std::string checkpoint_name(int64_t step);

// Adds a checkpoint to `parent`: all of it or, after a crash or a Failure, nothing.
void write_checkpoint(const fs::path& parent, const Snapshot& snapshot);

// The folders in `parent` that are named as checkpoints are, oldest first.
std::vector<fs::path> checkpoint_folders(const fs::path& parent);

// Those of them whose info.yaml is sound.
std::vector<Checkpoint> list_checkpoints(const fs::path& parent);

// Those that scored `model`, best first. Of two that are level, the earlier comes first.
std::vector<Checkpoint> ranked_by_score(std::vector<Checkpoint> checkpoints, const std::string& model);

}  // namespace retort
