#pragma once

#include <limits>
#include <optional>
#include <string>

#include "optim/scheduler.h"

namespace retort {

// What validation has shown so far.
struct PlateauRecord {
  double best = std::numeric_limits<double>::infinity();  // Negated in `max` mode, so lower is always better.
  int64_t bad_results = 0;
  int64_t cooldown_left = 0;
  int64_t cuts = 0;
};

// PyTorch's ReduceLROnPlateau. Its position is the number of cuts.
class Plateau : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override;

  bool watches_top1() const { return mode_ == "max"; }
  void observe(PlateauRecord& record, double loss, std::optional<double> top1) const;

 private:
  void declare_curve(Keys& keys) override;
  double score_to_beat(double best) const;

  std::string mode_ = "min";
  double factor_ = 0.1;
  int64_t patience_ = 10;
  double threshold_ = 1e-4;
  std::string threshold_mode_ = "rel";
  int64_t cooldown_ = 0;
  double min_lr_ = 0;
  double eps_ = 1e-8;
};

}  // namespace retort
