#pragma once

#include <string>
#include <vector>

#include "weights/named_tensors.h"
#include "weights/weights_source.h"

namespace retort {

struct LoadReport {
  std::vector<std::string> loaded;
  std::vector<std::string> skipped;     // In the model, and left out by `modules` or `skip`.
  std::vector<std::string> missing;     // Selected in the model, and not in the source.
  std::vector<std::string> unexpected;  // Selected in the source, and not in the model.
  // Such as "a new head for 10 classes, in place of 1000", or empty.
  std::string new_head;

  // Such as "loaded 120 tensors; skipped 2: fc.bias, fc.weight".
  std::string summary() const;
};

// Copies the selected tensors into a model's parameters and buffers. After a Mistake nothing has changed.
// A random source loads nothing. The tensors in `head` are skipped if the source's differ only in their
// classes.
LoadReport load_weights(const WeightsSource& source, const NamedTensors& destination,
                        const std::vector<std::string>& head = {});

// The same for tensors at hand: all of them, strictly.
void copy_tensors(const NamedTensors& from, const NamedTensors& into);

}  // namespace retort
