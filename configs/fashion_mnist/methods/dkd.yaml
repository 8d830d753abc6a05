# Decoupled KD (Zhao et al., 2022).
extends: base.yaml
output: runs/fashion_mnist/methods/dkd

stages:
  - name: distil
    losses:
      soft:
        type: dkd
        input: student
        target: teacher
        alpha: 1
        beta: 2
        weight: {type: linear, from: 0, to: 1, epochs: 1}
