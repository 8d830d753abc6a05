#include "core/log.h"

#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <mutex>

#include "core/text.h"

namespace retort {
namespace {

constexpr size_t kEarlyLinesKept = 1000;
constexpr size_t kBarWidth = 12;
constexpr const char* kEraseLine = "\r\033[K";

struct Logs {
  std::mutex mutex;
  spdlog::logger console{"console", std::make_shared<spdlog::sinks::stderr_color_sink_st>()};
  // Holds what is logged before the run's folder exists.
  std::shared_ptr<spdlog::sinks::ringbuffer_sink_st> early =
      std::make_shared<spdlog::sinks::ringbuffer_sink_st>(kEarlyLinesKept);
  spdlog::logger file{"file", early};
};

Logs& logs() {
  static Logs instance;
  return instance;
}

void emit(spdlog::level::level_enum level, std::string_view message) {
  show_status({});
  const std::scoped_lock lock(logs().mutex);
  logs().console.set_pattern(level == spdlog::level::info ? "%v" : "%^%l:%$ %v");
  logs().console.log(level, "{}", message);
  logs().file.log(level, "{}", message);
}

}  // namespace

void log_line(std::string_view message) { emit(spdlog::level::info, message); }

void log_warning(std::string_view message) { emit(spdlog::level::warn, message); }

void log_quietly(std::string_view message) {
  const std::scoped_lock lock(logs().mutex);
  logs().file.info("{}", message);
}

void log_error(std::string_view message) {
  show_status({});
  log_quietly(message);
  fmt::print(stderr, "{}\n", message);
}

void silence_log() { logs().console.set_level(spdlog::level::off); }

void log_to_file(const std::filesystem::path& path) {
  const std::scoped_lock lock(logs().mutex);
  auto sink = std::make_shared<spdlog::sinks::basic_file_sink_st>(path.string());
  sink->set_pattern("%Y-%m-%d %H:%M:%S %v");
  for (const auto& line : logs().early->last_raw()) {
    sink->log(line);
  }
  logs().file.sinks() = {sink};
  logs().file.flush_on(spdlog::level::info);
}

void restart_log() {
  const std::scoped_lock lock(logs().mutex);
  logs().early = std::make_shared<spdlog::sinks::ringbuffer_sink_st>(kEarlyLinesKept);
  logs().file.sinks() = {logs().early};
}

bool logs_to_terminal() {
  static const bool kTerminal = ::isatty(STDERR_FILENO) != 0;
  return kTerminal && logs().console.should_log(spdlog::level::info);
}

void show_status(std::string_view line) {
  if (!logs_to_terminal()) {
    return;
  }
  winsize window{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0) {
    // A wrapped line could not be erased. Fields, which two spaces divide, are dropped whole.
    line = line.size() < window.ws_col
               ? line
               : line.substr(0, std::min<size_t>(line.rfind("  ", window.ws_col - 1), window.ws_col - 1));
  }
  const std::scoped_lock lock(logs().mutex);
  fmt::print(stderr, "{}{}", kEraseLine, line);
}

std::string progress_bar(double share_done, double seconds_left) {
  const auto filled = static_cast<size_t>(std::clamp(share_done, 0.0, 1.0) * kBarWidth);
  return fmt::format("[{:<{}}] {:3.0f}%  {} left", std::string(filled, '='), kBarWidth, 100 * share_done,
                     format_duration(seconds_left));
}

}  // namespace retort
