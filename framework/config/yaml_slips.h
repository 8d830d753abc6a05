#pragma once

#include <string>
#include <string_view>

// What editors, web pages and habit put into YAML, and how to tell the user.

namespace retort {

// Such as "a no-break space", if unquoted `text` has something that only looks like YAML's syntax. Or "".
std::string_view lookalike_in(std::string_view text);

// Advice on the syntax error that yaml-cpp reported as `message` at `line` of `text`.
std::string syntax_hint(const std::string& text, int line, const std::string& message);

}  // namespace retort
