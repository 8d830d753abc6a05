#include "optim/plateau.h"

#include <algorithm>
#include <cmath>

#include "config/keys.h"

namespace retort {

double Plateau::rate(const CurvePoint& point) const {
  double current = point.base_rate;
  for (int64_t cut = 0; cut < point.position; ++cut) {
    const double next = std::max(current * factor_, min_lr_);
    if (current - next <= eps_) {
      break;
    }
    current = next;
  }
  return current;
}

void Plateau::observe(PlateauRecord& record, double loss, std::optional<double> top1) const {
  if (watches_top1() && !top1) {
    throw Mistake(where, "`mode: max` watches the top-1 score, and this stage's validation has none",
                  "`mode: min` watches the loss");
  }
  if (const double score = watches_top1() ? -*top1 : loss; score < score_to_beat(record.best)) {
    record.best = score;
    record.bad_results = 0;
  } else {
    ++record.bad_results;
  }
  if (record.cooldown_left > 0) {
    --record.cooldown_left;
    record.bad_results = 0;
  }
  if (record.bad_results > patience_) {
    ++record.cuts;
    record.cooldown_left = cooldown_;
    record.bad_results = 0;
  }
}

double Plateau::score_to_beat(double best) const {
  if (threshold_mode_ == "abs" || std::isinf(best)) {
    return best - threshold_;
  }
  return best * (watches_top1() ? 1 + threshold_ : 1 - threshold_);
}

void Plateau::declare_curve(Keys& keys) {
  keys.optional("mode", mode_, "min watches the validation loss, and max the top-1 score")
      .one_of({"min", "max"});
  keys.optional("factor", factor_, "the factor of each cut").above(0).below(1);
  keys.optional("patience", patience_, "how many validations may pass without improvement").at_least(0);
  keys.optional("threshold", threshold_, "the least change that is an improvement").at_least(0);
  keys.optional("threshold_mode", threshold_mode_, "whether that is relative or absolute")
      .one_of({"rel", "abs"});
  keys.optional("cooldown", cooldown_, "how many validations after a cut do not count").at_least(0);
  keys.optional("min_lr", min_lr_, "the lowest rate").at_least(0);
  keys.optional("eps", eps_, "smaller cuts than this are not made").at_least(0);
  keys.check(!interval, "interval",
             "plateau counts validations; `validate.every_steps` sets how often they come");
}

}  // namespace retort
