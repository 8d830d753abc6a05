#pragma once

#include <thread>

#include "core/text.h"
#include "tests/support/lab.h"

namespace retort::testing {

using ::testing::IsEmpty;

// Starts real processes, which meet on loopback.
class Launching : public Lab {
 protected:
  // As `train_command`, through `retort launch`.
  static Words launch_command(int processes, const std::string& line) {
    Words words = train_command(line);
    words.front() = fmt::format("--nproc-per-node={}", processes);
    words.insert(words.begin(), {RETORT_BIN_DIR "/retort", "launch"});
    return words;
  }

  // One process, with these variables set.
  static Words with_variables(const std::string& variables, const std::string& line = "") {
    Words words = split("env " + variables, ' ');
    std::ranges::copy(train_command(line), std::back_inserter(words));
    return words;
  }

  // Returns the log.
  static std::string launch(int processes, const std::string& line = "", int status = 0) {
    const Ending ending = Process(launch_command(processes, line)).wait();
    EXPECT_EQ(ending.status, status) << ending.err;
    return ending.err;
  }

  // Weights, losses and scores are the same within rounding.
  static void expect_close_runs(const std::string& expected, const std::string& run = "run",
                                double tolerance = 2e-5) {
    for (const auto& file : fs::directory_iterator(fs::path(expected) / "weights")) {
      const std::string name = file.path().stem();
      EXPECT_THAT(differing(weights(name, run), weights(name, expected), "", tolerance), IsEmpty()) << name;
    }
    for (const char* event : {"train", "baseline", "validate", "test"}) {
      const auto wanted = records(event, expected);
      auto found = records(event, run);
      ASSERT_EQ(found.size(), wanted.size()) << event;
      for (size_t index = 0; index < wanted.size(); ++index) {
        EXPECT_NEAR(found[index]["loss"], wanted[index]["loss"], 10 * tolerance) << wanted[index];
        for (const char* key : {"step", "samples", "lr"}) {
          EXPECT_EQ(found[index][key], wanted[index].value(key, Json())) << wanted[index];
        }
      }
    }
  }
};

}  // namespace retort::testing
