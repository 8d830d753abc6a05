# SSLD (Cui et al., 2021), which needs no labels.
extends: base.yaml
output: runs/fashion_mnist/methods/ssld

stages:
  - name: distil
    losses:
      labels: null
      soft: {type: symmetric_kl, input: student, target: teacher}
