#pragma once

#include <spdlog/fmt/fmt.h>

#include <string>
#include <vector>

namespace retort::testing {

// A student's pieces of a config.
struct Pupil {
  std::string name;
  std::string model;
  std::string losses;
  std::string optimizer;
  std::string settings = {};
};

inline const Pupil kConvPupil{"conv", "{type: convnet, channels: [4, 8], dropout: 0.2}",
                              "conv_labels: {type: cross_entropy, input: conv}, "
                              "conv_soft: {type: kd, input: conv, target: teacher, temperature: 2}",
                              "type: sgd, lr: 0.05, momentum: 0.9"};
inline const Pupil kMlpPupil{"mlp", "{type: mlp}", "mlp_soft: {type: kd, input: mlp, target: teacher}",
                             "type: adam, lr: 1e-3"};
inline const Pupil kHintPupil{"hinted", "{type: convnet, channels: [4, 8]}",
                              "hint: {type: mse, input: hinted.wide, target: teacher.features.0}",
                              "type: sgd, lr: 0.05",
                              "sequential: [features.0, +wide], adaptations: {wide: {type: conv_reg, "
                              "out_channels: 6, kernel_size: 1}}"};
// Its first update ruins it.
inline const Pupil kWildPupil{"wild", "{type: mlp}", "wild_labels: {type: cross_entropy, input: wild}",
                              "type: sgd, lr: 1e30"};

// A config, to be laid over a Lab's, in which these students take the place of its own.
struct Classroom {
  std::vector<Pupil> pupils;
  std::string stage_keys = {};
  std::string top_keys = {};
  std::string teacher_settings = {};
  // Of one epoch, with the same losses and the inherited optimizers.
  bool has_second_stage = false;

  Classroom with_only(const Pupil& pupil) const {
    Classroom room = *this;
    room.pupils = {pupil};
    return room;
  }

  std::string yaml() const {
    std::string models;
    std::string settings = fmt::format("teacher: {{{}}}", teacher_settings);
    std::string losses = "watched: {type: cross_entropy, input: teacher, weight: 0}";
    std::string optimizers;
    for (const Pupil& pupil : pupils) {
      models += fmt::format(", {}: {}", pupil.name, pupil.model);
      settings += fmt::format(", {}: {{{}}}", pupil.name, pupil.settings);
      losses += ", " + pupil.losses;
      optimizers += fmt::format("{{{}, modules: {}}}, ", pupil.optimizer, pupil.name);
    }
    const std::string second =
        fmt::format("  - {{name: second, epochs: 1, models: {{{}}}, losses: {{{}}}}}\n", settings, losses);
    return fmt::format(
        "{}\nmodels: {{student: null{}}}\nstages:\n  - {{name: distil, models: {{{}}}, "
        "losses: {{labels: null, soft: null, {}}}, optimizer: [{}], {}}}\n{}",
        top_keys, models, settings, losses, optimizers, stage_keys, has_second_stage ? second : "");
  }
};

}  // namespace retort::testing
