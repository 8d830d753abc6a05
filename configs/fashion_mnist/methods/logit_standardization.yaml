# KD on standardised scores (Sun et al., 2024).
extends: base.yaml
output: runs/fashion_mnist/methods/logit_standardization

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, standardize: true, temperature: 2, weight: 9}
