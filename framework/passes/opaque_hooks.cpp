#include "passes/opaque_hooks.h"

#include "core/dotted_names.h"
#include "core/text.h"
#include "nn/opaque_layers.h"

namespace retort {
namespace {

// "features.-1" as "features.2", if that is the last of them.
std::string counted_from_the_start(const std::string& name, const std::vector<std::string>& names) {
  std::string path;
  for (const std::string& segment : split(name, '.')) {
    const std::optional<int64_t> index = segment.starts_with('-') ? parse_integer(segment) : std::nullopt;
    int64_t count = 0;
    for (const std::string& other : names) {
      if (index && other != path && is_within(other, path)) {
        const std::string item = split(other.substr(path.empty() ? 0 : path.size() + 1), '.').front();
        count = std::max(count, parse_integer(item).value_or(-1) + 1);
      }
    }
    path = join_path(path, index ? std::to_string(count + *index) : segment);
  }
  return path;
}

}  // namespace

ValueId find_opaque_output(const Graph& graph, const Model& model, const HookName& name) {
  const auto outputs = named_outputs(graph, *model.root);
  const auto names = outputs | std::views::keys | std::ranges::to<std::vector>();
  const auto found = std::ranges::find(names, counted_from_the_start(name.module, names));
  if (found != names.end() && !name.wants_input && !name.call) {
    return outputs[found - names.begin()].second;
  }
  throw Mistake(
      fmt::format(
          "{} comes from a file and runs as a whole, so only its outputs can be hooked, and not {}'{}'",
          model.name, found != names.end() ? "a side or call of " : "", name.module),
      fmt::format("it returns {}; return inner values from `forward` too, in a dict",
                  names.empty() ? "one tensor" : fmt::to_string(fmt::join(names, ", "))));
}

void check_can_be_redesigned(const Model& model, const Location& where) {
  if (as_opaque(*model.root) != nullptr) {
    throw Mistake(where,
                  fmt::format("{} comes from a file and runs as a whole, so `sequential` cannot redesign it",
                              model.name),
                  "an adaptation with an `input` can still hang off one of its outputs");
  }
}

void check_hides_no_output(const Graph& graph, const Model& model, const std::string& adaptation) {
  for (const auto& [name, id] : named_outputs(graph, *model.root)) {
    if (is_within(name, adaptation)) {
      throw Mistake(
          fmt::format("{} already has an output '{}'; give the adaptation another name", model.name, name));
    }
  }
}

}  // namespace retort
