# Generalised head network distillation (Matsubara and Levorato, 2020): the head also answers for what the frozen layers
# make of its output.
extends: hnd.yaml
output: runs/fashion_mnist/methods/ghnd

stages:
  - name: distil
    losses:
      tail: {type: mse, input: student.layer3, target: teacher.layer3}
