#include "train/run_config.h"

#include "config/document.h"
#include "train/export_layout.h"
#include "weights/run_layout.h"
#include "weights/run_weights.h"

namespace retort {
namespace {

void follow_move(ConfigNode& node, const fs::path& from, const fs::path& to) {
  std::error_code ignored;
  if (const fs::path path = node.text; path.is_absolute() && !fs::exists(path, ignored)) {
    const fs::path moved = (to / path.lexically_relative(from)).lexically_normal();
    node.text = fs::exists(moved, ignored) ? moved.string() : node.text;
  }
  for (ConfigNode& child : node.children) {
    follow_move(child, from, to);
  }
}

// An export holds its model's file, wherever it has been moved or copied to.
void use_own_model_file(ConfigNode& tree, const ExportLayout& exported) {
  for (const fs::path& file : {exported.script(), exported.package()}) {
    ConfigNode* models = tree.find("models");
    if (exported.exists() && fs::exists(file) && models != nullptr && !models->children.empty()) {
      models->children.front().set("path", ConfigNode::scalar(fs::absolute(file).string()));
    }
  }
}

}  // namespace

ConfigNode load_run_config(const fs::path& folder, const std::vector<std::string>& overrides) {
  const fs::path file = RunLayout{folder}.config();
  ConfigNode tree = load_config(file, overrides);
  use_own_model_file(tree, {folder});
  const std::string saved_output = load_config(file).text_of("output");
  if (saved_output.empty() || tree.text_of("output") != saved_output) {
    return tree;
  }
  const fs::path here = fs::canonical(folder);
  const fs::path run = is_checkpoint(folder) ? here.parent_path().parent_path() : here;
  follow_move(tree, (fs::path(saved_output) / "").parent_path(), run);
  tree.find("output")->text = run.string();
  return tree;
}

bool is_run_config(const fs::path& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  return file.filename() == RunLayout{}.config() && is_run_or_checkpoint(folder) && !is_checkpoint(folder);
}

}  // namespace retort
