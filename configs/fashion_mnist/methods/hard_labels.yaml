# DeiT's hard-label distillation (Touvron et al., 2021). On a distilled DeiT, the two inputs are student.head and
# student.head_dist.
extends: base.yaml
output: runs/fashion_mnist/methods/hard_labels

stages:
  - name: distil
    losses:
      labels: {weight: 0.5}
      hard: {type: pseudo_labels, input: student, target: teacher, weight: 0.5}
