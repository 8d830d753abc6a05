// Retort's side of loader.py. For each line of input it makes one epoch, and prints the processor's seconds.

#include <spdlog/fmt/fmt.h>

#include <ctime>
#include <iostream>

#include "config/document.h"
#include "config/keys.h"
#include "data/loader.h"
#include "runtime/execution.h"

int main(int count, char** arguments) try {
  using namespace retort;
  if (count != 3) {
    throw Mistake("usage: loader_probe DATASET_YAML BATCH_SIZE");
  }
  retain_freed_memory();
  register_data(registry());
  ConfigNode config = parse_yaml(arguments[1], "dataset");
  assign_paths(config);
  const auto dataset = read_as<std::shared_ptr<Dataset>>(config);
  dataset->load();
  Loader loader(dataset, {.batch_size = std::stoll(arguments[2]), .shuffle = true}, RandomKey());
  for (std::string line; std::getline(std::cin, line);) {
    const std::clock_t start = std::clock();
    for (int64_t batch = 0; batch < loader.batches_per_epoch(); ++batch) {
      loader.next();
    }
    std::cout << static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  const auto [status, message] = retort::ending_for(error);
  fmt::print(stderr, "{}\n", message);
  return status;
}
