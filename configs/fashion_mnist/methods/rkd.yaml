# Relational KD (Park et al., 2019).
extends: base.yaml
output: runs/fashion_mnist/methods/rkd

stages:
  - name: distil
    losses:
      relations: {type: rkd, input: student.fc@input, target: teacher.fc@input}
