#include "train/stamps.h"

#include <spdlog/fmt/chrono.h>

#include "config/building.h"
#include "core/version.h"

namespace retort {

std::string time_stamp() { return fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

ConfigNode versions_stamp() {
  return map_of({{"retort", tree_of(std::string(retort_version()))},
                 {"libtorch", tree_of(std::string(libtorch_version()))}});
}

}  // namespace retort
