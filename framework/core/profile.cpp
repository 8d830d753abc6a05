#include "core/profile.h"

#include <c10/util/ScopeExit.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <exception>
#include <utility>

#include "core/table.h"

namespace retort {
namespace {

thread_local Profile* measuring = nullptr;

constexpr std::array kRowNames{"data", "teacher", "forward", "backward", "reduction", "update", "other"};

size_t row_of(std::optional<Phase> phase) {
  return phase ? std::to_underlying(*phase) : kRowNames.size() - 1;
}

}  // namespace

bool is_profiling() { return measuring != nullptr; }

void Profile::measure(const std::function<void()>& step) {
  wait_for_device_();
  measuring = this;
  const auto stop = c10::make_scope_exit([] { measuring = nullptr; });
  phase_.reset();
  since_ = Clock::now();
  step();
  switch_to(std::nullopt);
  ++steps_;
}

std::optional<Phase> Profile::switch_to(std::optional<Phase> phase) {
  wait_for_device_();
  const Clock::time_point now = Clock::now();
  spent_.at(row_of(phase_)) += now - std::exchange(since_, now);
  return std::exchange(phase_, phase);
}

double Profile::seconds(std::optional<Phase> phase) const {
  return std::chrono::duration<double>(spent_.at(row_of(phase))).count();
}

std::string Profile::table() const {
  const Clock::duration total = std::ranges::fold_left(spent_, Clock::duration{}, std::plus());
  std::vector<TableRow> rows{{"phase", "ms/step", "share"}};
  const auto add_row = [&](const char* name, std::chrono::duration<double, std::milli> time) {
    rows.push_back(
        {name, fmt::format("{:.3f}", time.count() / steps_), fmt::format("{:.1f}%", 100 * time / total)});
  };
  for (size_t row = 0; row < spent_.size(); ++row) {
    add_row(kRowNames.at(row), spent_.at(row));
  }
  add_row("total", total);
  return format_table(rows, "lrr");
}

Timed::Timed(Phase phase) {
  if (is_profiling()) {
    outer_ = measuring->switch_to(phase);
  }
}

Timed::~Timed() noexcept(false) {
  if (is_profiling() && std::uncaught_exceptions() == 0) {
    measuring->switch_to(outer_);
  }
}

}  // namespace retort
