# DIST+ (Huang et al., 2025).
extends: base.yaml
output: runs/fashion_mnist/methods/dist_plus

stages:
  - name: distil
    losses:
      soft: {type: dist, input: student, target: teacher, temperature: 4, beta: 2, gamma: 2}
      features: {type: dist_features, input: student.layer3, target: teacher.layer3}
