#include "data/formats/unicode.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <ranges>

namespace retort {
namespace {

// fs::path is the standard library's converter between the forms of Unicode.
std::string from_utf16(std::string_view bytes, bool is_big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  for (size_t unit = 0; unit < units.size(); ++unit) {
    units[unit] = static_cast<uint8_t>(bytes[2 * unit + (is_big_endian ? 0 : 1)]) * 256 +
                  static_cast<uint8_t>(bytes[2 * unit + (is_big_endian ? 1 : 0)]);
  }
  return fs::path(units).string();
}

}  // namespace

bool is_utf8(std::string_view text) {
  try {
    return std::ranges::all_of(text, [](uint8_t byte) { return byte > 0 && byte < 128; }) ||
           (!text.contains('\0') && !fs::path(text).u32string().empty());
  } catch (const fs::filesystem_error&) {
    return false;
  }
}

std::string read_text_file(const fs::path& path) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  std::string text = read_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    try {
      text = from_utf16(text, text.front() == '\xFE');
    } catch (const fs::filesystem_error&) {
      throw Mistake(fmt::format("'{}' starts as UTF-16 text, but is damaged", path.string()));
    }
  }
  if (text.starts_with(kMark)) {
    text.erase(0, kMark.size());
  }
  for (const auto [index, line] : text | std::views::split('\n') | std::views::enumerate) {
    if (!is_utf8(std::string_view(line))) {
      throw Mistake(fmt::format("{}:{}: this is not UTF-8 text", path.string(), index + 1),
                    "save the file as text in UTF-8, which a spreadsheet calls \"CSV UTF-8\"");
    }
  }
  return text;
}

}  // namespace retort
