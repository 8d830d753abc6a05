# Activation boundaries (Heo et al., 2019), and then KD.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/ab

stages:
  - name: prepare
    losses:
      level1:
        type: activation_boundaries
        input: student.layer1.-1.relu#1@input
        target: teacher.layer1.-1.relu#1@input
        weight: 2.5e-4
      level2:
        type: activation_boundaries
        input: student.layer2.-1.relu#1@input
        target: teacher.layer2.-1.relu#1@input
        weight: 5e-4
      level3:
        type: activation_boundaries
        input: student.layer3.-1.relu#1@input
        target: teacher.layer3.-1.relu#1@input
        weight: 1e-3

  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
