# The teacher of accuracy.yaml.
extends: ../fashion_mnist/teacher.yaml
output: runs/benchmark/accuracy-teacher

models:
  resnet: {type: resnet20}

stages:
  - name: train
    epochs: 5
