#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>

#include "config/yaml.h"
#include "config/yaml_slips.h"

namespace retort {
namespace {

constexpr size_t kMostEntriesOnOneLine = 6;

// yaml-cpp leaves a few texts bare that it would then read as something else, so we name those that are safe.
bool is_safe_unquoted(const std::string& text) {
  const auto is_safe = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 ||
           std::string_view(" _-+./:@~()=").contains(static_cast<char>(letter));
  };
  return std::ranges::all_of(text, is_safe) && !text.ends_with(':') && !text.starts_with("---") &&
         !text.starts_with("...") && lookalike_in(text).empty();
}

void emit_text(const std::string& text, YAML::Emitter& out) {
  out << (is_safe_unquoted(text) ? YAML::Auto : YAML::DoubleQuoted) << text;
}

void emit(const ConfigNode& node, YAML::Emitter& out, bool is_root) {
  if (node.is_null()) {
    out << YAML::Null;
    return;
  }
  if (node.is_scalar()) {
    emit_text(node.text, out);
    return;
  }
  const bool flat = std::ranges::all_of(node.children, &ConfigNode::is_scalar);
  if (flat && !is_root && (node.is_list() || node.children.size() <= kMostEntriesOnOneLine)) {
    out << YAML::Flow;
  }
  out << (node.is_map() ? YAML::BeginMap : YAML::BeginSeq);
  for (const ConfigNode& child : node.children) {
    if (node.is_map()) {
      emit_text(child.key, out);
    }
    emit(child, out, false);
  }
  out << (node.is_map() ? YAML::EndMap : YAML::EndSeq);
}

}  // namespace

std::string to_yaml(const ConfigNode& root) {
  YAML::Emitter out;
  emit(root, out, true);
  return std::string(out.c_str()) + '\n';
}

std::string one_line(const ConfigNode& node) {
  YAML::Emitter out;
  out << YAML::Flow;
  emit(node, out, true);
  return out.c_str();
}

}  // namespace retort
