# What the options that save teacher work cost in accuracy. Run accuracy-teacher.yaml first.
extends: accuracy.yaml
output: runs/benchmark/accuracy-options

sweep:
  seed: [0, 1, 2]
  teacher_store: [auto, {views: 4}, {views: 1}, {top_k: 3}, {top_k: 1}]
