#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace retort {

enum class Phase : uint8_t { kData, kTeacher, kForward, kBackward, kReduction, kUpdate };

// Whether this thread's time is being measured.
bool is_profiling();

// Where the time of some steps went.
class Profile {
 public:
  // `wait_for_device` is called at each border between phases, so that a GPU's work counts where it started.
  explicit Profile(std::function<void()> wait_for_device) : wait_for_device_(std::move(wait_for_device)) {}

  // Runs one step, and takes the time of every `Timed` that this thread makes in it.
  void measure(const std::function<void()>& step);

  int64_t steps() const { return steps_; }
  // Of all the steps. Without a phase, the time that belongs to none.
  double seconds(std::optional<Phase> phase) const;
  // Each phase's time per step and share.
  std::string table() const;

 private:
  friend class Timed;
  using Clock = std::chrono::steady_clock;
  static constexpr size_t kPhases = 6;

  // Returns the phase that it leaves.
  std::optional<Phase> switch_to(std::optional<Phase> phase);

  std::function<void()> wait_for_device_;
  std::array<Clock::duration, kPhases + 1> spent_{};
  int64_t steps_ = 0;
  std::optional<Phase> phase_;
  Clock::time_point since_;
};

// Charges its lifetime to a phase, less that of others made inside it. Does nothing unless `is_profiling`.
class Timed {
 public:
  explicit Timed(Phase phase);
  ~Timed() noexcept(false);  // Waiting is where a GPU reports its errors.
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;

 private:
  std::optional<Phase> outer_;
};

}  // namespace retort
