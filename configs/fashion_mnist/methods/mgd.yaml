# Masked generative distillation (Yang et al., 2022).
extends: base.yaml
output: runs/fashion_mnist/methods/mgd

stages:
  - name: distil
    losses:
      generation: {type: mgd, input: student.layer3, target: teacher.layer3, weight: 7e-4}
