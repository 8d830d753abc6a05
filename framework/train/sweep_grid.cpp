#include "train/sweep_grid.h"

#include "config/yaml.h"
#include "core/dotted_names.h"
#include "core/hash.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr double kMostVariants = 1000;
// A file system takes 255 bytes.
constexpr size_t kLongestValueInName = 40;
constexpr size_t kLongestVariantName = 200;
constexpr size_t kHashDigits = 8;

struct Axis {
  std::string path;
  std::vector<ConfigNode> values;
  Location where;
};

std::string value_text(const ConfigNode& value) { return value.is_null() ? "null" : one_line(value); }

// A map goes on with the path, which is how `--set sweep.a.b=[1,2]` arrives. It replaces an earlier list.
void gather_axes(const ConfigNode& map, const std::string& prefix, std::vector<Axis>& axes) {
  for (const ConfigNode& entry : map.children) {
    const std::string path = join_path(prefix, entry.key);
    const auto earlier = std::ranges::find(axes, path, &Axis::path);
    if (entry.is_map()) {
      gather_axes(entry, path, axes);
    } else if (!entry.is_null()) {
      Axis& axis = earlier != axes.end() ? *earlier : axes.emplace_back();
      axis = Axis{path, entry.is_list() ? entry.children : std::vector<ConfigNode>(1, entry), entry.where};
    } else if (earlier != axes.end()) {
      axes.erase(earlier);
    } else {
      throw Mistake(entry.where, "this key has no values, and there is none of its name to delete");
    }
  }
}

void check_axis(const Axis& axis) {
  const std::vector<std::string> segments = split(axis.path, '.');
  if (axis.path.empty() || axis.path.contains('=') || std::ranges::contains(segments, "")) {
    throw Mistake("a sweep's key is a dotted path, such as stages.distil.optimizer.lr");
  }
  for (const char* fixed : {"output", "sweep", "extends"}) {
    if (segments.front() == fixed) {
      throw Mistake(fmt::format("a sweep cannot vary '{}'", fixed));
    }
  }
  if (axis.values.empty()) {
    throw Mistake("the list of values is empty");
  }
  std::set<std::string> seen;
  for (const ConfigNode& value : axis.values) {
    if (!seen.insert(value_text(value)).second) {
      throw Mistake(fmt::format("the value {} is listed twice", value_text(value)));
    }
  }
}

std::vector<Axis> read_axes(const ConfigNode& sweep) {
  if (!sweep.is_map()) {
    throw Mistake(sweep.where, fmt::format("expected a map, not {}", sweep.summary()),
                  "a sweep looks like {seed: [0, 1], stages.distil.optimizer.lr: [0.1, 0.01]}");
  }
  std::vector<Axis> axes;
  gather_axes(sweep, "", axes);
  Mistakes mistakes;
  double variants = 1;
  for (const Axis& axis : axes) {
    mistakes.attempt(axis.where, [&] { check_axis(axis); });
    variants *= static_cast<double>(axis.values.size());
  }
  if (variants > kMostVariants) {
    mistakes.add(Mistake(
        sweep.where, fmt::format("the grid has {} variants, and the limit is {}", variants, kMostVariants),
        "every combination of the values is trained; shorten a list, or split the sweep"));
  }
  mistakes.raise();
  return axes;
}

std::string short_key(const Axis& axis, const std::vector<Axis>& axes) {
  std::string key;
  for (const std::string& segment : split(axis.path, '.') | std::views::reverse) {
    key = join_path(segment, key);
    const auto ends_alike = [&](const Axis& each) { return ("." + each.path).ends_with("." + key); };
    if (key != "type" && std::ranges::count_if(axes, ends_alike) == 1) {
      break;
    }
  }
  return key;
}

// Text that had to change ends in its hash, so that different texts stay different.
std::string fit_for_folder(const std::string& text, std::string_view punctuation, size_t longest) {
  std::string fitted;
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || punctuation.contains(letter)) {
      fitted += letter;
    } else if (!fitted.empty() && !fitted.ends_with('-')) {
      fitted += '-';
    }
  }
  if (fitted == text && text.size() <= longest) {
    return text;
  }
  fitted.resize(std::min(fitted.size(), longest - kHashDigits - 1));
  return fmt::format("{}{}{}", fitted, fitted.ends_with('-') ? "" : "-",
                     fmt::format("{:016x}", hash_bytes(text)).substr(0, kHashDigits));
}

bool holds_a_scalar(const ConfigNode& node) {
  return node.is_scalar() || std::ranges::any_of(node.children, holds_a_scalar);
}

// Has messages about what an override brought point to where that was typed. Returns whether any of it is
// left.
bool trace_back(ConfigNode& node, const std::string& override_text, const Location& typed) {
  bool is_left = false;
  if (node.where.file == "--set " + override_text) {
    node.where = {typed.file, typed.line, typed.column, node.where.path};
    is_left = node.is_scalar();
  }
  for (ConfigNode& child : node.children) {
    is_left = trace_back(child, override_text, typed) || is_left;
  }
  return is_left;
}

struct Choice {
  const Axis* axis;
  const ConfigNode* value;

  std::string as_override() const { return axis->path + "=" + value_text(*value); }
};

ConfigNode config_with(std::vector<Choice> choices, const ConfigLoader& load, const Location& where) {
  // A value for one key is laid over a value for the whole map that it is in.
  std::ranges::stable_sort(choices, {}, [](const Choice& each) { return each.axis->path.size(); });
  ConfigNode config;
  try {
    config = load(choices | std::views::transform(&Choice::as_override) | std::ranges::to<std::vector>());
  } catch (const Mistake& mistake) {
    throw Mistake(where, "its values are applied as with --set, which fails:", mistake.what());
  }
  config.erase("sweep");
  for (const Choice& choice : choices) {
    if (!trace_back(config, choice.as_override(), choice.value->where) && holds_a_scalar(*choice.value)) {
      throw Mistake(choice.axis->where, "a --set or another key of the sweep replaces these values",
                    fmt::format("`--set sweep.{0}=[...]` changes them, and `--set sweep.{0}=null` drops them",
                                choice.axis->path));
    }
  }
  return config;
}

}  // namespace

std::optional<Sweep> take_sweep(ConfigNode& config, const ConfigLoader& load) {
  const ConfigNode node = config.find("sweep") != nullptr ? *config.find("sweep") : ConfigNode();
  config.erase("sweep");
  const std::vector<Axis> axes = node.is_null() ? std::vector<Axis>{} : read_axes(node);
  if (axes.empty()) {
    return std::nullopt;
  }
  Sweep sweep;
  std::vector<std::vector<Choice>> grid(1);
  for (const Axis& axis : axes) {
    sweep.keys.push_back(short_key(axis, axes));
    for (const std::vector<Choice>& choices : std::exchange(grid, {})) {
      for (const ConfigNode& value : axis.values) {
        grid.emplace_back(choices).push_back({&axis, &value});
      }
    }
  }
  for (const std::vector<Choice>& choices : grid) {
    Variant& variant = sweep.variants.emplace_back(Variant{{}, {}, config_with(choices, load, node.where)});
    for (const auto& [key, choice] : std::views::zip(sweep.keys, choices)) {
      variant.values.push_back(value_text(*choice.value));
      variant.name += fmt::format("{}{}={}", variant.name.empty() ? "" : "_", key,
                                  fit_for_folder(variant.values.back(), "._+-", kLongestValueInName));
    }
    variant.name = fit_for_folder(variant.name, "._+-=", kLongestVariantName);
  }
  return sweep;
}

}  // namespace retort
