# A projector ensemble (Chen et al., 2022).
extends: base.yaml
output: runs/fashion_mnist/methods/pefd

stages:
  - name: distil
    losses:
      direction: {type: pefd, input: student.fc@input, target: teacher.fc@input, weight: 25}
