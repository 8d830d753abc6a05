#pragma once

#include <vector>

#include "core/files.h"

namespace retort {

// What is where in an export's folder.
struct ExportLayout {
  fs::path folder;

  fs::path safetensors() const { return folder / "model.safetensors"; }
  fs::path torch_file() const { return folder / "model.pt"; }
  // For a model from a file: that file, with the exported weights.
  fs::path script() const { return folder / "script.pt"; }
  fs::path package() const { return folder / "package.pt2"; }
  // The model alone, and the data that it was scored on.
  fs::path config() const { return folder / "config.yaml"; }
  fs::path design() const { return folder / "design.yaml"; }
  // The whole config of the run.
  fs::path experiment() const { return folder / "experiment.yaml"; }
  fs::path scores() const { return folder / "scores.tsv"; }
  fs::path provenance() const { return folder / "provenance.yaml"; }

  bool exists() const { return fs::exists(provenance()); }

  // The provenance, which marks a whole export, is first.
  std::vector<fs::path> outputs() const {
    return {provenance(), safetensors(), torch_file(), script(), package(),
            config(),     design(),      experiment(), scores()};
  }
};

}  // namespace retort
