# The flow of solution procedure (Yim et al., 2017), and then labels.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/fsp

stages:
  - name: prepare
    losses:
      flow:
        type: fsp
        input: [student.relu, student.layer1, student.layer2, student.layer3]
        target: [teacher.relu, teacher.layer1, teacher.layer2, teacher.layer3]
