#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace retort {

// A place in a config: where it was typed, and its dotted path in the merged tree.
struct Location {
  std::string file;
  int line = 0;
  int column = 0;
  std::string path;

  // "kd.yaml:31:7: stages.distil.epochs", or as much of that as is known.
  std::string text() const;
};

// A value that remembers where it was typed, for checks that come after reading.
template <class T>
struct Located {
  T value{};
  Location where;
};

// Something wrong in the command, the config or an input file. The programs exit with status 2.
class Mistake : public std::runtime_error {
 public:
  explicit Mistake(const std::string& message, const std::string& hint = {});
  Mistake(const Location& where, const std::string& message, const std::string& hint = {});

  // This mistake placed at `where`, unless it already has a place.
  Mistake at(const Location& where) const;

 private:
  friend class Mistakes;
  bool located_ = false;
};

// The run itself went wrong, as with a full disk or a diverged loss. The programs exit with status 1.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Gathers mistakes, so that the user sees them all at once.
class Mistakes {
 public:
  void add(const Mistake& mistake);

  // Runs `work` and records a mistake or tensor error from it at `where`. Returns whether it went well.
  bool attempt(const Location& where, const std::function<void()>& work);

  // How many were added, repeats included.
  size_t count() const { return count_; }

  // Throws one Mistake that lists everything gathered, if anything was.
  void raise() const;

 private:
  std::vector<std::string> messages_;
  size_t count_ = 0;
};

// An exception's message, without LibTorch's stack trace.
std::string message_of(const std::exception& error);

// On the host or on a GPU.
bool is_out_of_memory(const std::exception& error);

inline constexpr int kFailed = 1;
inline constexpr int kMistaken = 2;
inline constexpr int kSignalStatusBase = 128;

// The exit status and the last words of a program that this error ends.
std::pair<int, std::string> ending_for(const std::exception& error);

}  // namespace retort
