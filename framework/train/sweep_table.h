#pragma once

#include "train/summary.h"
#include "train/sweep_grid.h"

namespace retort {

// A row for each model that each variant trained.
class SweepTable {
 public:
  explicit SweepTable(const Sweep& sweep) : sweep_(sweep) {}

  void add(const Variant& variant, const std::vector<ModelSummary>& models);
  void add_diverged(const Variant& variant);

  // Aligned for people, and followed by the folder with the best validation accuracy.
  std::string text() const;
  // With exact numbers, for programs.
  std::string tsv() const;

 private:
  struct Row {
    const Variant* variant;
    // With no name if the whole variant diverged.
    ModelSummary model;
  };

  std::string winner() const;

  const Sweep& sweep_;
  std::vector<Row> rows_;
};

}  // namespace retort
