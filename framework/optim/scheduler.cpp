#include "optim/scheduler.h"

#include "config/keys.h"

namespace retort {

void Warmup::declare(Keys& keys) {
  span.declare(keys);
  keys.optional("start_factor", start_factor, "the share of the rate at the first step")
      .at_least(0)
      .at_most(1);
}

void Scheduler::declare(Keys& keys) {
  keys.optional("interval", interval,
                prefers_steps() ? "what its counts are in; step by default"
                                : "what its counts are in; by default, the unit of the stage's length")
      .one_of({"epoch", "step"});
  keys.optional("warmup", warmup, "raises the rate steadily, step by step, at the start");
  declare_curve(keys);
}

}  // namespace retort
