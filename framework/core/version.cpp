#include "core/version.h"

#include <torch/headeronly/version.h>

namespace retort {

std::string_view retort_version() { return RETORT_VERSION; }
std::string_view libtorch_version() { return TORCH_VERSION; }

}  // namespace retort
