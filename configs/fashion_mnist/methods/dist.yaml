# DIST (Huang et al., 2022).
extends: base.yaml
output: runs/fashion_mnist/methods/dist

stages:
  - name: distil
    losses:
      soft: {type: dist, input: student, target: teacher, temperature: 4, beta: 2, gamma: 2}
