# KD with the mean of both KL divergences.
extends: base.yaml
output: runs/fashion_mnist/methods/symmetric_kl

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: symmetric_kl, input: student, target: teacher, temperature: 4, weight: 0.9}
