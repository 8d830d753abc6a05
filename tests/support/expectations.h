#pragma once

#include <ATen/core/Tensor.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <string>

#include "config/document.h"
#include "config/keys.h"
#include "config/yaml.h"

namespace retort::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Reads any config type from YAML text, which messages call "test.yaml".
template <class T>
T from_yaml(const std::string& text) {
  ConfigNode root = parse_yaml(text, "test.yaml");
  assign_paths(root);
  return read_as<T>(root);
}

// The message of the Mistake that `work` throws, or "no mistake".
std::string mistake_from(const std::function<void()>& work);

// Same shape, and |actual - expected| <= tolerance * (1 + |expected|) everywhere.
::testing::AssertionResult is_close(const at::Tensor& actual, const at::Tensor& expected,
                                    double tolerance = 1e-5);

}  // namespace retort::testing
