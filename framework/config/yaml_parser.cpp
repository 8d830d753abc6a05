#include <spdlog/fmt/fmt.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>
#include <utility>

#include "config/yaml.h"
#include "config/yaml_slips.h"

namespace retort {
namespace {

constexpr std::string_view kMergeKey = "<<";
constexpr std::string_view kUnquotedTag = "?";
constexpr size_t kExpandedByteLimit = 16 * kConfigByteLimit;

Location locate(const std::string& file, const YAML::Mark& mark) {
  return {.file = file, .line = mark.line + 1, .column = mark.column + 1, .path = {}};
}

// Works around two gaps in yaml-cpp. It takes no lone '\r' for a line's end, and it lets an unclosed quote
// swallow the rest of a text that ends in a line break, which a last, empty comment prevents.
std::string prepared(std::string text) {
  for (size_t at = text.find('\r'); at != std::string::npos; at = text.find('\r', at + 1)) {
    text[at] = text[at + 1] == '\n' ? '\r' : '\n';
  }
  return text + (text.ends_with('\n') ? "#" : "\n#");
}

// Turns alternating keys and values into a map's entries. A map's own keys win over merged ones.
std::vector<ConfigNode> pair_up(std::vector<ConfigNode> items) {
  std::vector<ConfigNode> entries;
  std::vector<ConfigNode> merged;
  std::map<std::string, int> first_lines;
  for (size_t index = 0; index + 1 < items.size(); index += 2) {
    const ConfigNode& key = items[index];
    ConfigNode& value = items[index + 1];
    if (!key.is_scalar()) {
      throw Mistake(key.where, fmt::format("a key must be a name, not {}", key.summary()));
    }
    if (const auto [first, fresh] = first_lines.emplace(key.text, key.where.line); !fresh) {
      throw Mistake(key.where,
                    fmt::format("the key '{}' is repeated; it is also on line {}", key.text, first->second));
    }
    value.key = key.text;
    value.where = key.where;
    if (key.text != kMergeKey) {
      entries.push_back(std::move(value));
    } else {
      merged = value.is_list() ? std::move(value.children) : std::vector{value};
    }
  }
  for (ConfigNode& source : merged) {
    if (!source.is_map()) {
      throw Mistake(source.where, fmt::format("'<<' merges maps, not {}", source.summary()));
    }
    for (ConfigNode& entry : source.children) {
      if (first_lines.emplace(entry.key, entry.where.line).second) {
        entries.push_back(std::move(entry));
      }
    }
  }
  return entries;
}

// Builds the tree from the parser's events, since yaml-cpp's own tree hides repeated keys.
class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  ConfigNode take_root() { return std::move(root_); }
  const Location& last_place() const { return last_place_; }

  // At a comma outside any brackets, yaml-cpp starts empty documents for ever.
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw Mistake(locate(file_, mark), "invalid YAML: a stray comma");
    }
  }

  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override { finish(start({}, mark, {}), anchor); }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto target = anchors_.find(anchor);
    if (target == anchors_.end()) {
      throw Mistake(locate(file_, mark), "this alias refers to the value that contains it");
    }
    last_place_ = locate(file_, mark);
    count_tree(target->second, open_.size());
    finish(target->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& text) override {
    if (tag == kUnquotedTag && !lookalike_in(text).empty()) {
      throw Mistake(locate(file_, mark), fmt::format("'{}' has {}", text, lookalike_in(text)),
                    "type it again with plain quotes and spaces; to keep it, put plain quotes around it");
    }
    finish(start(ConfigNode::scalar(text), mark, tag), anchor);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(ConfigNode::list(), mark, tag), anchor);
  }

  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open_.emplace_back(start(ConfigNode::map(), mark, tag), anchor);
  }

  void OnSequenceEnd() override {
    auto [node, anchor] = std::move(open_.back());
    open_.pop_back();
    finish(std::move(node), anchor);
  }

  void OnMapEnd() override {
    std::vector<ConfigNode>& children = open_.back().first.children;
    children = pair_up(std::move(children));
    OnSequenceEnd();
  }

 private:
  ConfigNode start(ConfigNode node, const YAML::Mark& mark, const std::string& tag) {
    node.where = last_place_ = locate(file_, mark);
    const bool standard = tag.starts_with("tag:yaml.org,2002:") && !tag.contains('/');
    if (tag.size() > 1 && !standard) {
      throw Mistake(node.where,
                    fmt::format("the tag '{}' is not supported: a config is data and runs no code", tag));
    }
    count_tree(node, open_.size());
    return node;
  }

  void count_tree(const ConfigNode& node, size_t depth) {
    if (depth > kConfigDepthLimit) {
      throw Mistake(last_place_,
                    fmt::format("the config is nested deeper than {} levels", kConfigDepthLimit));
    }
    bytes_ += node.key.size() + node.text.size();
    if (++values_ > kConfigValueLimit || bytes_ > kExpandedByteLimit) {
      throw Mistake(last_place_, fmt::format("the config expands to more than {} values or {} bytes",
                                             kConfigValueLimit, kExpandedByteLimit));
    }
    for (const ConfigNode& child : node.children) {
      count_tree(child, depth + 1);
    }
  }

  void finish(ConfigNode node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      count_tree(node, 0);  // The copy takes memory too.
      anchors_[anchor] = node;
    }
    if (!open_.empty()) {
      open_.back().first.children.push_back(std::move(node));
    } else if (root_.is_null()) {
      root_ = std::move(node);
    } else if (!node.is_null()) {
      throw Mistake(node.where, "a second YAML document starts here; a config is one document");
    }
  }

  std::string file_;
  Location last_place_{file_, 0, 0, {}};
  int document_start_ = -1;
  ConfigNode root_;
  std::vector<std::pair<ConfigNode, YAML::anchor_t>> open_;
  std::map<YAML::anchor_t, ConfigNode> anchors_;
  size_t values_ = 0;
  size_t bytes_ = 0;
};

}  // namespace

ConfigNode parse_yaml(const std::string& text, const std::string& file) {
  if (text.contains('\0')) {
    throw Mistake(Location{file, 0, 0, {}}, "this is UTF-16 or binary data", "save the config as UTF-8 text");
  }
  TreeBuilder builder(file);
  std::istringstream stream(prepared(text));
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      throw Mistake(builder.last_place(), "invalid YAML: a quote that opens after this is never closed");
    }
    throw Mistake(locate(file, error.mark), "invalid YAML: " + error.msg,
                  syntax_hint(stream.str(), error.mark.line + 1, error.msg));
  }
  return builder.take_root();
}

}  // namespace retort
