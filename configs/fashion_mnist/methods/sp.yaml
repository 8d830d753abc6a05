# Similarity-preserving KD (Tung and Mori, 2019).
extends: base.yaml
output: runs/fashion_mnist/methods/sp

stages:
  - name: distil
    losses:
      similarities: {type: sp, input: student.layer3, target: teacher.layer3, weight: 3000}
