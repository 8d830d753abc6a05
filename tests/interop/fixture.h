#pragma once

#include "tests/train/in_process.h"
#include "weights/checkpoint.h"
#include "weights/safetensors.h"

namespace retort::testing {

// make_own_models.py is this experiment as a PyTorch loop.
inline constexpr const char* kAsInPython = R"(models:
  teacher: {type: torchscript, path: traced.pt, weights: null}
  student: {type: torchscript, path: scripted.pt}
stages:
  - name: distil
    train: {shuffle: false}
    models: {student: {frozen_modules: [features.1, instance(Dropout)]}}
    losses:
      soft: {weight: 1}
      hint: {type: mse, input: student.features, target: teacher.features}
    optimizer: {weight_decay: 0.05, module_wise_params: [{module: student.fc, lr: 0.01}]}
)";

// Has the files of tests/reference/own_models, and their data.
class OwnModels : public InProcess {
 protected:
  OwnModels() {
    fs::copy(RETORT_SOURCE_DIR "/tests/reference/own_models", ".");
    expected = read_safetensors("expected.safetensors");
    for (const char* file : {"train.safetensors", "val.safetensors"}) {
      write_samples(file, strip_prefix(expected, "data"));
    }
    configure(kAsInPython);
  }

  void expect_pythons_student(const std::string& line) const {
    SCOPED_TRACE(line);
    succeeds("--overwrite " + line);
    EXPECT_THAT(differing(weights(), strip_prefix(expected, "trained"), "", 2e-5), IsEmpty());
  }

  void expect_pythons_loss(const std::string& eval_line, const std::string& name) const {
    EXPECT_NEAR(evaluate("--dataset val " + eval_line)["loss"], expected.at("loss." + name).item<double>(),
                1e-5)
        << eval_line;
  }

  NamedTensors expected;
};

}  // namespace retort::testing
