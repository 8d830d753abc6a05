// Retort's side of weights.py.
//   weights_probe load FILE         prints the milliseconds that filling a model takes
//   weights_probe average FILE...   prints the megabytes by which averaging raises the peak resident memory

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <chrono>
#include <fstream>
#include <span>

#include "weights/averaging.h"
#include "weights/loading.h"
#include "weights/weights_file.h"

namespace retort {
namespace {

double loading_milliseconds(const std::string& file) {
  WeightsSource source;
  source.path = file;
  NamedTensors model = source.read();
  for (auto& [name, tensor] : model) {
    tensor = at::zeros_like(tensor);
  }
  load_weights(source, model);  // A warm-up, as on Python's side.
  const auto start = std::chrono::steady_clock::now();
  load_weights(source, model);
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// Unlike getrusage, this does not start from the parent process's peak.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

double averaging_megabytes(std::span<const std::string> files) {
  const double before = peak_megabytes();
  Averager averager;
  for (const std::string& file : files) {
    averager.add(read_weights_file(file));
  }
  averager.result();
  return peak_megabytes() - before;
}

}  // namespace
}  // namespace retort

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() == 2 && arguments[0] == "load") {
    fmt::print("{}\n", retort::loading_milliseconds(arguments[1]));
  } else if (arguments.size() >= 2 && arguments[0] == "average") {
    fmt::print("{}\n", retort::averaging_megabytes(std::span(arguments).subspan(1)));
  } else {
    fmt::print(stderr, "usage: weights_probe load FILE | average FILE...\n");
    return 2;
  }
}
