#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>

#include "config/keys.h"
#include "optim/built_ins.h"
#include "optim/plateau.h"

namespace retort {
namespace {

double share_of(int64_t position, int64_t length) { return static_cast<double>(position) / length; }

class Constant : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    return point.base_rate * (point.position < total_iters_ ? factor_ : 1);
  }

 private:
  void declare_curve(Keys& keys) override {
    keys.optional("factor", factor_, "multiplies the rate until 'total_iters'").at_least(0).at_most(1);
    keys.optional("total_iters", total_iters_, "how long 'factor' applies").at_least(0);
  }

  double factor_ = 1;
  int64_t total_iters_ = 5;
};

// Multiplies the rate by `gamma` some number of times.
class Decay : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    return point.base_rate * std::pow(gamma, decays_by(point.position));
  }

  double gamma = 0.1;

 private:
  virtual int64_t decays_by(int64_t position) const = 0;
};

class Step : public Decay {
 public:
  bool counts_through_warmup() const override { return true; }

 private:
  int64_t decays_by(int64_t position) const override { return position / step_size_; }

  void declare_curve(Keys& keys) override {
    keys.required("step_size", step_size_, "the time between decays").at_least(1);
    keys.optional("gamma", gamma, "the factor of each decay").above(0);
  }

  int64_t step_size_ = 1;
};

class MultiStep : public Decay {
 public:
  bool counts_through_warmup() const override { return true; }

 private:
  int64_t decays_by(int64_t position) const override {
    return std::ranges::count_if(milestones_, [&](int64_t milestone) { return milestone <= position; });
  }

  void declare_curve(Keys& keys) override {
    keys.required("milestones", milestones_, "the rate decays once this many are done").at_least(0);
    keys.optional("gamma", gamma, "the factor at each milestone").above(0);
  }

  std::vector<int64_t> milestones_;
};

class Exponential : public Decay {
  int64_t decays_by(int64_t position) const override { return position; }

  void declare_curve(Keys& keys) override {
    keys.required("gamma", gamma, "the factor at each interval").above(0);
  }
};

class Cosine : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    return std::lerp(point.base_rate, eta_min_,
                     cosine_ease(share_of(point.position, t_max_.value_or(point.length))));
  }

 private:
  void declare_curve(Keys& keys) override {
    keys.optional("T_max", t_max_, "the time to the lowest rate; by default, all of training").at_least(1);
    keys.optional("eta_min", eta_min_, "the lowest rate").at_least(0);
  }

  std::optional<int64_t> t_max_;
  double eta_min_ = 0;
};

class CosineRestarts : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    double period = t_0_;
    double position = t_mult_ == 1 ? point.position % t_0_ : point.position;
    while (position >= period) {
      position -= period;
      period *= t_mult_;
    }
    return std::lerp(point.base_rate, eta_min_, cosine_ease(position / period));
  }

 private:
  void declare_curve(Keys& keys) override {
    keys.required("T_0", t_0_, "the time to the first restart").at_least(1);
    keys.optional("T_mult", t_mult_, "how many times longer each period is than the last").at_least(1);
    keys.optional("eta_min", eta_min_, "the rate that each period falls towards").at_least(0);
  }

  int64_t t_0_ = 1;
  int64_t t_mult_ = 1;
  double eta_min_ = 0;
};

// Moves a factor for `total_iters`, and then holds it.
class Ramp : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    return point.base_rate * factor_at(std::min(share_of(point.position, total_iters_), 1.0));
  }

  void check_length(int64_t length) const override {
    if (!has_total_iters_ && total_iters_ < length && factor_at(1) == 0) {
      throw Mistake(
          fmt::format("'total_iters' is {} by default, and nothing would be learnt after that", total_iters_),
          fmt::format("`total_iters: {}` reaches zero at the end of training", length));
    }
  }

 private:
  virtual double factor_at(double share) const = 0;
  virtual void declare_shape(Keys& keys) = 0;

  void declare_curve(Keys& keys) override {
    declare_shape(keys);
    keys.optional("total_iters", total_iters_, "the time to the last rate").at_least(1);
    has_total_iters_ = keys.given("total_iters");
  }

  int64_t total_iters_ = 5;
  bool has_total_iters_ = false;
};

class Linear : public Ramp {
  double factor_at(double share) const override { return std::lerp(start_factor_, end_factor_, share); }

  void declare_shape(Keys& keys) override {
    keys.optional("start_factor", start_factor_, "the share of the rate at first").at_least(0).at_most(1);
    keys.optional("end_factor", end_factor_, "the share of the rate at last").at_least(0).at_most(1);
  }

  double start_factor_ = 1.0 / 3;
  double end_factor_ = 1;
};

class Polynomial : public Ramp {
  double factor_at(double share) const override { return std::pow(1 - share, power_); }

  void declare_shape(Keys& keys) override {
    keys.optional("power", power_, "the polynomial's power").above(0);
  }

  double power_ = 1;
};

class InverseSqrt : public Scheduler {
 public:
  double rate(const CurvePoint& point) const override {
    const double timescale = timescale_.value_or(point.warmup);
    return point.base_rate * std::sqrt(timescale / (timescale + point.position));
  }

  bool prefers_steps() const override { return true; }

 private:
  void declare_curve(Keys& keys) override {
    keys.optional("timescale", timescale_,
                  "the rate halves in three times this; by default, the warm-up's length")
        .at_least(1);
    keys.check(timescale_ || warmup, "timescale",
               "give a 'warmup' or a 'timescale', which sets the pace of decay");
  }

  std::optional<int64_t> timescale_;
};

}  // namespace

void register_curves(Registry& registry) {
  registry.add<Constant>("constant", "holds the rate, as after a warm-up");
  registry.add<Step>("step", "decays the rate at even intervals");
  registry.add<MultiStep>("multi_step", "decays the rate at milestones");
  registry.add<Exponential>("exponential", "decays the rate at every interval");
  registry.add<Cosine>("cosine", "lowers the rate along half a cosine wave");
  registry.add<CosineRestarts>("cosine_restarts", "cosine with warm restarts");
  registry.add<CosineRestarts>("cosine_warm_restarts", "another name for cosine_restarts");
  registry.add<Linear>("linear", "moves the rate steadily between two shares of itself");
  registry.add<Polynomial>("polynomial", "lowers the rate to zero along a polynomial");
  registry.add<InverseSqrt>("inverse_sqrt",
                            "lowers the rate with the square root of time, as for transformers");
  registry.add<Plateau>("plateau", "cuts the rate when validation stops improving");
}

}  // namespace retort
