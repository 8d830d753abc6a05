# A short distillation for comparing accuracy. tools/benchmark/accuracy.py is the same recipe in torchdistill.
# Run accuracy-teacher.yaml first.
extends: ../fashion_mnist/kd.yaml
output: runs/benchmark/accuracy
amp: off

datasets:
  train: {holdout: null, limit: 6400}

models:
  teacher: {type: resnet20, weights: {path: runs/benchmark/accuracy-teacher, which: last}}
  student: {type: resnet8}

stages:
  - name: distil
    validate: false
