#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace retort {

std::vector<std::string> split(std::string_view text, char separator);
std::string lower_case(std::string_view text);

// The whole text as a finite number, such as `3`, `1e-4` or `50_000`.
std::optional<double> parse_number(std::string_view text);
// The whole text as an integer; `1e5` counts as one.
std::optional<int64_t> parse_integer(std::string_view text);
// true, yes or on; false, no or off; in any letter case.
std::optional<bool> parse_switch(std::string_view text);

// "did you mean 'x'?" for the candidate nearest to `name`, and a list of the choices when none is near.
std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

// 1234567 as "1.23 M".
std::string format_count(double count);
// 1234567 as "1.23 MB".
std::string format_bytes(double bytes);
// 3723 as "1:02:03", 65 as "1:05".
std::string format_duration(double seconds);

}  // namespace retort
