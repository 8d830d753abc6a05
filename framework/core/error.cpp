#include "core/error.h"

#include <c10/util/Exception.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>

namespace retort {
namespace {

constexpr size_t kMostMistakesShown = 50;

std::string compose(const std::string& place, const std::string& message, const std::string& hint) {
  return (place.empty() ? "" : place + ": ") + message + (hint.empty() ? "" : "\n  " + hint);
}

}  // namespace

std::string Location::text() const {
  const std::string position = line > 0 ? fmt::format("{}:{}:{}", file, line, column) : file;
  return path.empty() ? position : compose(position, path, {});
}

Mistake::Mistake(const std::string& message, const std::string& hint) : Mistake(Location{}, message, hint) {}

Mistake::Mistake(const Location& where, const std::string& message, const std::string& hint)
    : std::runtime_error(compose(where.text(), message, hint)), located_(!where.text().empty()) {}

Mistake Mistake::at(const Location& where) const { return located_ ? *this : Mistake(where, what()); }

void Mistakes::add(const Mistake& mistake) {
  ++count_;
  if (messages_.size() < kMostMistakesShown && !std::ranges::contains(messages_, mistake.what())) {
    messages_.emplace_back(mistake.what());
  }
}

bool Mistakes::attempt(const Location& where, const std::function<void()>& work) {
  const size_t before = count_;
  try {
    work();
  } catch (const Mistake& mistake) {
    add(mistake.at(where));
  } catch (const c10::Error& error) {
    add(Mistake(where, message_of(error)));
  }
  return count_ == before;
}

void Mistakes::raise() const {
  if (messages_.empty()) {
    return;
  }
  const char* more = messages_.size() == kMostMistakesShown ? "\n(further mistakes are not shown)" : "";
  Mistake all(fmt::format("{}{}", fmt::join(messages_, "\n"), more));
  all.located_ = true;
  throw Mistake(all);
}

std::string message_of(const std::exception& error) {
  const auto* tensor_error = dynamic_cast<const c10::Error*>(&error);
  return tensor_error != nullptr ? tensor_error->what_without_backtrace() : error.what();
}

bool is_out_of_memory(const std::exception& error) {
  // The host's allocator has no error type of its own.
  return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
         message_of(error).contains("DefaultCPUAllocator");
}

std::pair<int, std::string> ending_for(const std::exception& error) {
  return dynamic_cast<const Mistake*>(&error) != nullptr ? std::pair(kMistaken, message_of(error))
                                                         : std::pair(kFailed, "error: " + message_of(error));
}

}  // namespace retort
