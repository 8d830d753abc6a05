# Neuron selectivity transfer (Huang and Wang, 2017).
extends: base.yaml
output: runs/fashion_mnist/methods/nst

stages:
  - name: distil
    losses:
      selectivity:
        type: nst
        input: [student.layer1, student.layer2, student.layer3]
        target: [teacher.layer1, teacher.layer2, teacher.layer3]
        weight: 50
