# Trains the ResNet-32x4 that kd.yaml learns from.
extends: student.yaml
output: runs/cifar100/teacher

models:
  student: null
  model: {type: resnet32x4}

stages:
  - name: train
    losses:
      labels: {input: model}
