#pragma once

#include <optional>

#include "weights/run_layout.h"
#include "weights/run_weights.h"

namespace retort {

// The files in a run's `weights`, with what each is. They outlast the checkpoints.
class FinalWeights {
 public:
  // Reads the run's list of them, if it has one.
  explicit FinalWeights(RunLayout run);

  // Writes one file and the list. A redesign's adaptations go beside the plain tensors.
  void add(const WeightsChoice& choice, const RunWeights& weights);
  void remove_all();

  std::vector<std::string> models() const;
  // Nothing if there is no such file, or if it has changed, which is logged.
  std::optional<RunWeights> read(const WeightsChoice& choice) const;

 private:
  struct Entry {
    std::string name;
    std::string model;
    std::string checksum;
    std::string stage;
    int64_t epoch = 0;
    int64_t step = 0;
    std::string redesigned_in;
    std::vector<std::string> adaptation_tensors;

    void declare(Keys& keys);
    ConfigNode tree() const;
  };

  RunLayout run_;
  std::vector<Entry> entries_;
};

}  // namespace retort
