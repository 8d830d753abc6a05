# Trains the ResNet-14 that joins the first teacher in two_teachers.yaml and ensemble.yaml.
extends: teacher.yaml
output: runs/fashion_mnist/methods/second_teacher

models:
  resnet: {type: resnet14}

stages:
  - name: train
    epochs: 4
