# Knowledge distillation from ResNet-32x4 to ResNet-8x4, by mdistiller's recipe. Run teacher.yaml first.
extends: student.yaml
output: runs/cifar100/kd

models:
  teacher: {type: resnet32x4, weights: {path: runs/cifar100/teacher, which: best}}

stages:
  - name: train
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
