#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/expectations.h"
#include "tests/support/process.h"
#include "weights/named_tensors.h"

namespace retort::testing {

using Words = std::vector<std::string>;
using Json = nlohmann::json;

// A working directory with small data in four classes, and `base.yaml`, which distils on it:
// 50 training samples in batches of 8 make 7 steps an epoch, and 21 samples validate.
class Lab : public ::testing::Test {
 protected:
  // Runs `retort` with these words. Without one, the real program is started.
  using Runner = int (*)(const Words&);

  explicit Lab(Runner runner = nullptr);
  ~Lab() override;

  // Writes `exp.yaml`, which extends `base.yaml`.
  void configure(const std::string& yaml) const;
  static void write_samples(const std::string& file, const NamedTensors& tensors);

  // Each of these splits its line at spaces.
  Ending retort(const std::string& line) const;
  // Trains `exp.yaml` into the folder `run`, unless the line names another.
  Ending train(const std::string& line = "") const;
  static Words train_command(const std::string& line);

  // Both expect the exit status that they name, and return the log.
  std::string succeeds(const std::string& train_line = "") const;
  std::string refused(const std::string& train_line = "") const;

  static std::vector<Json> records(const std::string& event, const std::string& run = "run");
  static NamedTensors weights(const std::string& name = "student", const std::string& run = "run");
  // The part under `prefix` of a checkpoint's state.
  static NamedTensors saved(int64_t step, const std::string& prefix = "model.student",
                            const std::string& run = "run");
  static std::vector<int64_t> checkpoint_steps(const std::string& run = "run");
  // Final weights, last checkpoint and records, apart from speed, are the same to the bit.
  static void expect_same_run(const std::string& left, const std::string& right);

  Scratch folder;

 private:
  Runner runner_;
  fs::path first_directory_ = fs::current_path();
};

// The names, among those under `prefix`, whose values differ by more than `tolerance`.
Words differing(const NamedTensors& left, const NamedTensors& right, const std::string& prefix = "",
                double tolerance = 0);

}  // namespace retort::testing
