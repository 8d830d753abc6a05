# The overhaul of feature distillation (Heo et al., 2019). Each level counts half as much as the next.
extends: base.yaml
output: runs/fashion_mnist/methods/ofd

stages:
  - name: distil
    losses:
      level1: {type: ofd, input: student.layer1.-1.relu#1@input, target: teacher.layer1.-1.relu#1@input, weight: 2.5e-4}
      level2: {type: ofd, input: student.layer2.-1.relu#1@input, target: teacher.layer2.-1.relu#1@input, weight: 5e-4}
      level3: {type: ofd, input: student.layer3.-1.relu#1@input, target: teacher.layer3.-1.relu#1@input, weight: 1e-3}
