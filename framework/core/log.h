#pragma once

#include <spdlog/fmt/fmt.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace retort {

// Logs go to standard error, and to a file once `log_to_file` has named one.
void log_line(std::string_view message);
void log_warning(std::string_view message);
// For the file alone, when the same text goes to standard output as a result.
void log_quietly(std::string_view message);
// A program's last words, which are shown even after `silence_log`.
void log_error(std::string_view message);
// For a process that another speaks for.
void silence_log();

template <class... Arguments>
void log_info(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  log_line(fmt::format(format, std::forward<Arguments>(arguments)...));
}

// Appends all lines so far, and all further ones, to `path`.
void log_to_file(const std::filesystem::path& path);
// For the next of several runs: leaves the file, and forgets the lines so far.
void restart_log();

bool logs_to_terminal();

// Shows a line that the next status or log line replaces. Does nothing unless on a terminal.
void show_status(std::string_view line);

// A bar with the share done and the time left, such as "[=====>    ]  52%  0:31 left".
std::string progress_bar(double share_done, double seconds_left);

}  // namespace retort
