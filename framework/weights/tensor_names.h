#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "weights/named_tensors.h"

namespace retort {

std::vector<std::string> names_of(const NamedTensors& tensors);

// Whether `name` lies at or under a path that fits `pattern`, in which `*` is any part of one segment.
bool matches_pattern(const std::string& name, const std::string& pattern);
bool any_matches_pattern(const std::vector<std::string>& names, const std::string& pattern);

// A hint with the nearest of the paths in `names` that have as many segments as `path`.
std::string suggest_path(const std::string& path, const std::vector<std::string>& names);

// "a, b, c, d, e and 12 more".
std::string list_some(const std::vector<std::string>& names);

// Adds a tensor. It is a Mistake if the name is taken.
void insert_new(NamedTensors& into, const std::string& name, const at::Tensor& tensor);

// The tensors under `prefix`, without it and without what DataParallel and torch.compile add to names.
// A prefix that matches nothing is a Mistake.
NamedTensors take_plain_names(const NamedTensors& tensors, const std::string& prefix);

}  // namespace retort
