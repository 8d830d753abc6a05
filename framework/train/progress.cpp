#include "train/progress.h"

#include "core/dotted_names.h"
#include "core/log.h"
#include "core/text.h"
#include "optim/saved_state.h"

namespace retort {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);

std::string list_of(const NamedNumbers& numbers) {
  std::vector<std::string> items;
  for (const auto& [name, number] : numbers) {
    items.push_back(numbers.size() > 1 ? fmt::format("{} {:.4g}", name, number)
                                       : fmt::format("{:.4g}", number));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

}  // namespace

Progress::Progress(const Stage& stage) : stage_(stage) {
  for (const auto& term : stage.objective->losses()) {
    sums_.losses.emplace_back(term.name, 0);
  }
}

void Progress::add(const StepResult& result, const Moment& moment, int64_t stage_step) {
  const Clock::time_point now = Clock::now();
  seconds_ += std::chrono::duration<double>(now - std::exchange(last_step_, now)).count();
  samples_ += result.samples;
  ++steps_;
  ++steps_timed_;
  stage_step_ = stage_step;
  sums_.moment = moment;
  sums_.rates = result.rates;
  if (std::isfinite(result.losses.total)) {
    ++finite_steps_;
    sums_.loss += result.losses.total;
    for (size_t term = 0; term < sums_.losses.size(); ++term) {
      sums_.losses[term].second += result.losses.terms[term].second;
    }
  }
  if (logs_to_terminal() && now - last_shown_ >= kRedrawInterval) {
    last_shown_ = now;
    const TrainRecord record = mean();
    show_status(
        fmt::format("{} {}  {:.0f} samples/s  loss {:.4g}  epoch {}/{}", stage_.name,
                    progress_bar(static_cast<double>(stage_step) / stage_.length.steps, seconds_left()),
                    record.samples_per_second, record.loss, moment.epoch, stage_.length.epochs));
  }
}

TrainRecord Progress::take_record() {
  TrainRecord record = mean();
  (logs_to_terminal() ? log_quietly : log_line)(line(record));
  sums_.loss = seconds_ = 0;
  steps_ = finite_steps_ = samples_ = 0;
  for (auto& [name, sum] : sums_.losses) {
    sum = 0;
  }
  return record;
}

TrainRecord Progress::mean() const {
  TrainRecord record = sums_;
  const double steps = finite_steps_ > 0 ? static_cast<double>(finite_steps_) : NAN;
  record.loss /= steps;
  for (auto& [name, sum] : record.losses) {
    sum /= steps;
  }
  record.samples_per_second = static_cast<double>(samples_) / seconds_;
  return record;
}

std::string Progress::line(const TrainRecord& record) const {
  return fmt::format("{}  epoch {}/{}  step {}  loss {:.4g}{}  lr {}  {:.0f} samples/s  {} left", stage_.name,
                     record.moment.epoch, stage_.length.epochs, record.moment.step, record.loss,
                     record.losses.size() > 1 ? " (" + list_of(record.losses) + ")" : "",
                     list_of(record.rates), record.samples_per_second, format_duration(seconds_left()));
}

// From all the time so far, since validation and saving are still to come too.
double Progress::seconds_left() const {
  const double seconds = std::chrono::duration<double>(last_step_ - start_).count();
  return seconds * static_cast<double>(stage_.length.steps - stage_step_) / static_cast<double>(steps_timed_);
}

NamedTensors Progress::state() const {
  NamedTensors state{{"finite_steps", count_tensor(finite_steps_)}, {"loss", number_tensor(sums_.loss)}};
  for (const auto& [name, sum] : sums_.losses) {
    state[join_path("losses", name)] = number_tensor(sum);
  }
  return state;
}

void Progress::restore(const NamedTensors& state) {
  // A fork may have other terms, and then starts its first record afresh.
  if (!std::ranges::equal(state | std::views::keys, this->state() | std::views::keys)) {
    return;
  }
  finite_steps_ = saved_count(state, "finite_steps");
  sums_.loss = saved_number(state, "loss");
  for (auto& [name, sum] : sums_.losses) {
    sum = saved_number(state, join_path("losses", name));
  }
}

}  // namespace retort
