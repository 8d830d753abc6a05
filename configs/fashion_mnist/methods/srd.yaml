# Distillation through a projector (Miles and Mikolajczyk, 2024).
extends: base.yaml
output: runs/fashion_mnist/methods/srd

stages:
  - name: distil
    losses:
      soft: {type: kd, input: student, target: teacher}
      features: {type: srd, input: student.fc@input, target: teacher.fc@input, weight: 2}
