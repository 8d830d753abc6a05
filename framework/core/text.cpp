#include "core/text.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <numeric>

namespace retort {
namespace {

constexpr size_t kMostChoicesListed = 12;
constexpr size_t kLongestNameCompared = 200;

size_t edit_distance(std::string_view left, std::string_view right) {
  std::vector<size_t> row(right.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : left) {
    size_t diagonal = row[0]++;
    for (size_t column = 1; column < row.size(); ++column) {
      const size_t replaced = diagonal + (letter == right[column - 1] ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

template <class Number>
std::optional<Number> parse_whole_text(std::string_view text) {
  if (text.starts_with('_') || text.ends_with('_') || text.starts_with("+-")) {
    return std::nullopt;
  }
  std::string digits(text.starts_with('+') ? text.substr(1) : text);
  std::erase(digits, '_');
  Number value{};
  const char* end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

}  // namespace

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  std::ranges::transform(lowered, lowered.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return lowered;
}

std::optional<double> parse_number(std::string_view text) {
  const auto number = parse_whole_text<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<int64_t> parse_integer(std::string_view text) {
  if (const auto integer = parse_whole_text<int64_t>(text)) {
    return integer;
  }
  const auto number = parse_number(text);
  if (number && *number == std::trunc(*number) && std::abs(*number) <= 0x1p53) {
    return static_cast<int64_t>(*number);
  }
  return std::nullopt;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on") {
    return true;
  }
  return word == "false" || word == "no" || word == "off" ? std::optional(false) : std::nullopt;
}

std::string suggest(std::string_view name, const std::vector<std::string>& candidates) {
  if (candidates.empty()) {
    return {};
  }
  const auto comparable = [](std::string_view text) {
    return lower_case(text.substr(0, kLongestNameCompared));
  };
  const std::string wanted = comparable(name);
  const auto distance = [&](const std::string& candidate) {
    return edit_distance(wanted, comparable(candidate));
  };
  const std::string& nearest = *std::ranges::min_element(candidates, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, wanted.size() / 3) || candidates.size() > kMostChoicesListed) {
    return fmt::format("did you mean '{}'?", nearest);
  }
  return fmt::format("choose from: {}.", fmt::join(candidates, ", "));
}

std::string format_count(double count) {
  for (const auto& [unit, letter] : {std::pair{1e12, 'T'}, {1e9, 'G'}, {1e6, 'M'}, {1e3, 'k'}}) {
    if (count >= unit * 0.9995) {
      return fmt::format("{:.3g} {}", count / unit, letter);
    }
  }
  return fmt::format("{:.0f}", count);
}

std::string format_bytes(double bytes) {
  const std::string count = format_count(bytes);
  return count + (count.contains(' ') ? "B" : " B");
}

std::string format_duration(double seconds) {
  if (!std::isfinite(seconds)) {
    return "-:--";
  }
  const int64_t total = std::llround(std::max(seconds, 0.0));
  if (total >= 3600) {
    return fmt::format("{}:{:02}:{:02}", total / 3600, total / 60 % 60, total % 60);
  }
  return fmt::format("{}:{:02}", total / 60, total % 60);
}

}  // namespace retort
