#pragma once

#include <cstdint>

namespace retort {

constexpr int64_t divide_up(int64_t total, int64_t each) { return (total + each - 1) / each; }

}  // namespace retort
