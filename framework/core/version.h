#pragma once

#include <string_view>

namespace retort {

std::string_view retort_version();
std::string_view libtorch_version();

}  // namespace retort
