#pragma once

#include "tests/gpu/simulated_gpu.h"
#include "tests/train/in_process.h"

// These tests run on CUDA where there is a GPU, and on a simulated one elsewhere.
namespace retort::testing {

class Gpu : public InProcess {
 protected:
  Gpu() {
    folder.write("base.yaml",
                 read_file("base.yaml") + "cuda_graph: true\ncuda_kernels: true\nteacher_store: off\n");
  }

  static void SetUpTestSuite() {
    ::setenv("NVIDIA_TF32_OVERRIDE", "0", 1);  // TF32 rounds more than these tests allow.
    simulate_gpu_if_there_is_none();
  }

  static void expect_weights_close_to(const std::string& run, double tolerance = 1e-4) {
    EXPECT_THAT(differing(weights(), weights("student", run), "", tolerance), IsEmpty());
  }
};

}  // namespace retort::testing
