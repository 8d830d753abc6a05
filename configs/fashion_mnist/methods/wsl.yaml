# Weighted soft labels (Zhou et al., 2021).
extends: base.yaml
output: runs/fashion_mnist/methods/wsl

stages:
  - name: distil
    losses:
      soft: {type: wsl, input: student, target: teacher, weight: 2.25}
