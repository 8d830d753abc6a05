# KD with the distillation-oriented trainer (Zhao et al., 2023).
extends: kd.yaml
output: runs/fashion_mnist/methods/dot

stages:
  - name: distil
    optimizer: {type: dot, distillation: [soft], lr: 0.05, momentum: 0.9, delta: 0.075, weight_decay: 5e-4}
