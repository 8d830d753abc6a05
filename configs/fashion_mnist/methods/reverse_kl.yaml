# KD with the divergence from the student to the teacher.
extends: base.yaml
output: runs/fashion_mnist/methods/reverse_kl

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: reverse_kl, input: student, target: teacher, temperature: 4, weight: 0.9}
