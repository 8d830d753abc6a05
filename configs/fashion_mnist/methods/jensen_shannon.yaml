# KD with the Jensen-Shannon divergence, which is about a quarter of KL.
extends: base.yaml
output: runs/fashion_mnist/methods/jensen_shannon

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: jensen_shannon, input: student, target: teacher, temperature: 4, weight: 3.6}
