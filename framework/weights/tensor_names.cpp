#include "weights/tensor_names.h"

#include <fnmatch.h>
#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "core/dotted_names.h"
#include "core/error.h"
#include "core/text.h"

namespace retort {
namespace {

constexpr size_t kMostNamesListed = 5;

// torchvision's published DenseNets are older than its rule against dots in a module's name, and have
// `denselayer1.norm.1` for `denselayer1.norm1`.
void join_old_densenet_names(std::vector<std::string>& segments) {
  const auto layer = std::ranges::find_if(
      segments, [](const std::string& segment) { return segment.starts_with("denselayer"); });
  if (segments.end() - layer == 4 && (layer[1] == "norm" || layer[1] == "conv") &&
      (layer[2] == "1" || layer[2] == "2")) {
    layer[1] += layer[2];
    segments.erase(layer + 2);
  }
}

NamedTensors without_wrappers(const NamedTensors& tensors) {
  NamedTensors plain;
  for (const auto& [name, tensor] : tensors) {
    std::vector<std::string> segments = split(name, '.');
    std::erase(segments, "_orig_mod");
    join_old_densenet_names(segments);
    insert_new(plain, fmt::format("{}", fmt::join(segments, ".")), tensor);
  }
  NamedTensors inner = strip_prefix(plain, "module");
  return inner.size() == plain.size() ? inner : plain;
}

}  // namespace

std::vector<std::string> names_of(const NamedTensors& tensors) {
  const auto names = std::views::keys(tensors);
  return {names.begin(), names.end()};
}

bool matches_pattern(const std::string& name, const std::string& pattern) {
  const std::vector<std::string> parts = split(pattern, '.');
  const auto fits = [](const std::string& part, const std::string& segment) {
    return ::fnmatch(part.c_str(), segment.c_str(), 0) == 0;
  };
  const std::vector<std::string> segments = split(name, '.');
  return std::ranges::mismatch(parts, segments, fits).in1 == parts.end();
}

bool any_matches_pattern(const std::vector<std::string>& names, const std::string& pattern) {
  return std::ranges::any_of(names, [&](const std::string& name) { return matches_pattern(name, pattern); });
}

std::string suggest_path(const std::string& path, const std::vector<std::string>& names) {
  const size_t depth = split(path, '.').size();
  std::set<std::string> paths;
  for (const std::string& name : names) {
    std::vector<std::string> segments = split(name, '.');
    segments.resize(std::min(depth, segments.size()));
    paths.insert(fmt::format("{}", fmt::join(segments, ".")));
  }
  return suggest(path, {paths.begin(), paths.end()});
}

std::string list_some(const std::vector<std::string>& names) {
  const size_t shown = std::min(names.size(), kMostNamesListed);
  return fmt::format("{}{}", fmt::join(std::span(names).first(shown), ", "),
                     shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "");
}

void insert_new(NamedTensors& into, const std::string& name, const at::Tensor& tensor) {
  if (!into.emplace(name, tensor).second) {
    throw Mistake(fmt::format("two tensors would both be named '{}'", name));
  }
}

NamedTensors take_plain_names(const NamedTensors& tensors, const std::string& prefix) {
  NamedTensors plain = without_wrappers(tensors);
  if (prefix.empty()) {
    return plain;
  }
  // The prefix may be written with the wrappers or without.
  for (const NamedTensors& inner : {strip_prefix(plain, prefix), strip_prefix(tensors, prefix)}) {
    if (!inner.empty()) {
      return without_wrappers(inner);
    }
  }
  throw Mistake(fmt::format("no tensor has the prefix '{}'", prefix), suggest_path(prefix, names_of(plain)));
}

}  // namespace retort
