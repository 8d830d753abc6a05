#pragma once

#include <map>
#include <string>

namespace retort::testing {

// Configs to be laid over a Lab's: the methods that keep state, draw numbers, or run a model twice.
inline const std::map<std::string, std::string> kIntricateMethods{
    {"crd", R"(stages:
  - name: distil
    losses: {soft: {type: crd, input: student.fc@input, target: teacher.fc@input, negatives: 20, weight: 0.1}}
)"},
    {"dot", R"(stages:
  - {name: distil, max_grad_norm: 2, optimizer: {type: dot, distillation: [soft], lr: 0.05}}
)"},
    {"gift", R"(models: {teacher: {channels: [4, 8], weights: null}}
stages:
  - {name: distil, epochs: 1, losses: {soft: null}}
  - name: adapt
    repeat: 2
    epochs: 1
    train: {unlabelled: val}
    models: {teacher: {copy_from: student}}
    inputs:
      mixed: {type: interpolation, layer: features.0, share: {type: linear, from: 0.2, to: 0.8, steps: 6}}
    losses:
      guesses: {type: pseudo_labels, input: student(mixed), target: teacher(mixed), hard: false}
      anchor: {type: parameter_distance, input: student, target: teacher}
)"},
    {"mean_teacher", R"(models: {teacher: {channels: [4, 8], weights: null}}
stages:
  - {name: distil, models: {teacher: {average_of: {model: student, decay: 0.5}}}, losses: {soft: {weight: 1}}}
)"},
    {"mgd", R"(stages:
  - name: distil
    losses: {soft: {type: mgd, input: student.features.0, target: teacher.features.0, weight: 0.01}}
)"},
    {"quantile", R"(stages:
  - {name: distil, losses: {soft: {type: pseudo_labels, input: student, target: teacher, quantile: 0.3}}}
)"},
    {"sskd", R"(stages:
  - name: distil
    epochs: 1
    inputs: {turned: rotations}
    models: {teacher: {adaptations: {projection: {type: projection_head, input: fc@input}}}}
    losses: {labels: null, soft: {type: sskd_pretext, input: teacher(turned).projection}}
  - name: second
    epochs: 1
    inputs: {turned: rotations}
    models:
      student:
        adaptations:
          projection: {type: projection_head, input: fc@input}
          upright: {type: upright, input: student(turned)}
    losses:
      labels: {type: cross_entropy, input: student.upright}
      similarities: {type: sskd_similarity, input: student(turned).projection, target: teacher(turned).projection}
      turned: {type: sskd_logits, input: student(turned), target: teacher(turned)}
    optimizer: {type: sgd, lr: 0.05}
)"}};

}  // namespace retort::testing
