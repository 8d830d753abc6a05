#include <spdlog/fmt/fmt.h>

#include <cmath>

#include "config/keys.h"
#include "optim/built_ins.h"
#include "optim/scheduler.h"

namespace retort {
namespace {

class OneCycle : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    const double peak = max_lr_.value_or(point.base_rate);
    const double first = peak / div_factor_;
    return cycle(point, first, peak, first / final_div_factor_);
  }

  std::optional<double> momentum(const CurvePoint& point) const override {
    if (!cycle_momentum_) {
      return std::nullopt;
    }
    return cycle(point, max_momentum_, base_momentum_, max_momentum_);
  }

  void check_length(int64_t length) const override {
    if (total_steps_.value_or(length) < length) {
      throw Mistake(fmt::format("the cycle ends after {}, but training goes on to {}", *total_steps_, length),
                    "without 'total_steps' it ends with training");
    }
  }

  bool prefers_steps() const override { return true; }
  bool ignores_base_rate() const override { return max_lr_.has_value(); }

 private:
  double cycle(const CurvePoint& point, double first, double peak, double last) const {
    const double total = total_steps_.value_or(point.length);
    const double top = pct_start_ * total - 1;
    const double position = point.position;
    if (position <= top) {
      return anneal(first, peak, position, top);
    }
    if (!three_phase_) {
      return anneal(peak, last, position - top, total - 1 - top);
    }
    return position <= 2 * top ? anneal(peak, first, position - top, top)
                               : anneal(first, last, position - 2 * top, total - 1 - 2 * top);
  }

  double anneal(double from, double to, double elapsed, double duration) const {
    const double share = elapsed < duration ? elapsed / duration : 1;
    return std::lerp(from, to, anneal_strategy_ == "cos" ? cosine_ease(share) : share);
  }

  void declare_curve(Keys& keys) override {
    keys.optional("max_lr", max_lr_, "the peak rate; by default, the group's 'lr'").above(0);
    keys.optional("total_steps", total_steps_, "the cycle's length; by default, all of training").at_least(1);
    keys.optional("pct_start", pct_start_, "the share of the cycle spent rising").at_least(0).at_most(1);
    keys.optional("anneal_strategy", anneal_strategy_, "the shape of each phase").one_of({"cos", "linear"});
    keys.optional("cycle_momentum", cycle_momentum_,
                  "move the momentum, or Adam's first beta, against the rate");
    keys.optional("base_momentum", base_momentum_, "the momentum at the peak").at_least(0).below(1);
    keys.optional("max_momentum", max_momentum_, "the momentum at both ends").at_least(0).below(1);
    keys.optional("div_factor", div_factor_, "the peak rate over the first").above(0);
    keys.optional("final_div_factor", final_div_factor_, "the first rate over the last").above(0);
    keys.optional("three_phase", three_phase_,
                  "fall back to the first rate as fast as it rose, then to the last");
  }

  std::optional<double> max_lr_;
  std::optional<int64_t> total_steps_;
  double pct_start_ = 0.3;
  std::string anneal_strategy_ = "cos";
  bool cycle_momentum_ = true;
  double base_momentum_ = 0.85;
  double max_momentum_ = 0.95;
  double div_factor_ = 25;
  double final_div_factor_ = 1e4;
  bool three_phase_ = false;
};

}  // namespace

void register_one_cycle(Registry& registry) {
  registry.add<OneCycle>("one_cycle", "raises the rate to a peak, then lowers it far below its start");
}

}  // namespace retort
