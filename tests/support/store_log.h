#pragma once

#include <numeric>
#include <string>
#include <vector>

#include "core/text.h"

namespace retort::testing {

// How many samples a log says that stored teachers ran on, in each epoch.
inline std::vector<int> computed_by_epoch(const std::string& log) {
  std::vector<int> counts;
  for (const std::string& line : split(log, '\n')) {
    if (const size_t place = line.find("% hits, "); place != std::string::npos) {
      counts.push_back(std::stoi(line.substr(line.find(' ', place + 2))));
    }
  }
  return counts;
}

inline int computed_in_all(const std::string& log) {
  const std::vector<int> counts = computed_by_epoch(log);
  return counts.empty() ? -1 : std::reduce(counts.begin(), counts.end());
}

}  // namespace retort::testing
