# Knowledge review (Chen et al., 2021).
extends: base.yaml
output: runs/fashion_mnist/methods/review

stages:
  - name: distil
    losses:
      review:
        type: review
        input: [student.layer1, student.layer2, student.layer3]
        target: [teacher.layer1.-1.relu#1@input, teacher.layer2.-1.relu#1@input, teacher.layer3.-1.relu#1@input]
        weight: {type: linear, from: 0, to: 1, epochs: 1}
