# Trains a ResNet-34 by the recipe of the one that kd.yaml downloads.
extends: student.yaml
output: runs/imagenet/teacher

models:
  student: null
  resnet: {type: resnet34}

stages:
  - name: train
    losses:
      labels: {input: resnet}
