#include "train/progress.h"

#include "core/log.h"
#include "core/text.h"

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

Progress::Progress(const Stage& stage, const std::vector<Learner>& learners)
    : stage_(stage), losses_(learners.begin(), learners.end()) {}

void Progress::add(const StepResult& result, const Moment& moment, int64_t stage_step) {
  const Clock::time_point now = Clock::now();
  seconds_ += std::chrono::duration<double>(now - std::exchange(last_step_, now)).count();
  samples_ += result.samples;
  ++steps_;
  ++steps_timed_;
  stage_step_ = stage_step;
  moment_ = moment;
  rates_ = result.rates;
  for (const auto& [means, learner] : std::views::zip(losses_, result.learners)) {
    means.add(learner);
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
  seconds_ = 0;
  steps_ = samples_ = 0;
  std::ranges::for_each(losses_, &LossMeans::clear);
  return record;
}

TrainRecord Progress::mean() const {
  TrainRecord record{moment_, 0, {}, rates_};
  std::map<std::string, double> terms;
  for (const LossMeans& learner : losses_) {
    if (const std::optional<LossValues> means = learner.mean()) {
      record.loss += means->total;
      terms.insert(means->terms.begin(), means->terms.end());
    }
  }
  for (const auto& term : stage_.objective->losses()) {
    if (terms.contains(term.name)) {
      record.losses.emplace_back(term.name, terms.at(term.name));
    }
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

void Progress::save(NamedTensors& state) const {
  for (const LossMeans& means : losses_) {
    means.save(state);
  }
}

void Progress::restore(const NamedTensors& state) {
  for (LossMeans& means : losses_) {
    means.restore(state);
  }
}

}  // namespace retort
