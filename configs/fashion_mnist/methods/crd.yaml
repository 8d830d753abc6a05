# Contrastive representation distillation (Tian, Krishnan and Isola, 2020).
extends: base.yaml
output: runs/fashion_mnist/methods/crd

stages:
  - name: distil
    losses:
      contrast: {type: crd, input: student.fc@input, target: teacher.fc@input, weight: 0.8}
