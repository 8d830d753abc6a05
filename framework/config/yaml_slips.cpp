#include "config/yaml_slips.h"

#include <spdlog/fmt/fmt.h>
#include <yaml-cpp/exceptions.h>

#include <algorithm>

#include "core/text.h"

namespace retort {
namespace {

std::string slip_in(std::string_view line) {
  line = line.substr(0, line.find('#'));
  if (line.substr(0, line.find_first_not_of(" \t")).contains('\t')) {
    return "is indented with a tab; use spaces";
  }
  if (line.starts_with("```")) {
    return "is a Markdown code fence; remove it";
  }
  const std::string_view lookalike = lookalike_in(line);
  return lookalike.empty() ? "" : fmt::format("has {}; type it again", lookalike);
}

}  // namespace

std::string_view lookalike_in(std::string_view text) {
  for (const std::string_view quote : {"\u201C", "\u201D", "\u201E", "\u2018", "\u2019"}) {
    if (text.starts_with(quote)) {
      return "typographic quotes";
    }
  }
  if (text.contains("\u00A0") || text.contains("\u202F")) {
    return "a no-break space";
  }
  return text.contains("\u200B") || text.contains("\uFEFF") ? "an invisible character" : "";
}

std::string syntax_hint(const std::string& text, int line, const std::string& message) {
  if (message.starts_with(YAML::ErrorMsg::INVALID_ESCAPE)) {
    return "put text with backslashes in single quotes";
  }
  if (message.starts_with(YAML::ErrorMsg::UNKNOWN_ANCHOR)) {
    return "define it earlier in this file, or put text that starts with '*' in quotes";
  }
  // The parser often stumbles some lines after the slip.
  std::vector<std::string> lines = split(text, '\n');
  lines.resize(std::max(line, 1));
  for (size_t index = lines.size(); index-- > 0;) {
    if (const std::string slip = slip_in(lines[index]); !slip.empty()) {
      return fmt::format("line {} {}", index + 1, slip);
    }
  }
  if (message == YAML::ErrorMsg::END_OF_MAP_FLOW || message == YAML::ErrorMsg::END_OF_SEQ_FLOW) {
    return lines.back().contains("${") ? "inside brackets or braces, put text with ${...} in quotes"
                                       : "a comma, ']' or '}' is missing here or on an earlier line";
  }
  return "check the indentation, the quotes and the space after each colon, here and on the line before";
}

}  // namespace retort
