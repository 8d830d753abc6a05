# Knowledge distillation (Hinton, Vinyals and Dean, 2015).
extends: base.yaml
output: runs/fashion_mnist/methods/kd

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
