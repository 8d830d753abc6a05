# Variational information distillation (Ahn et al., 2019).
extends: base.yaml
output: runs/fashion_mnist/methods/vid

stages:
  - name: distil
    losses:
      information:
        type: vid
        input: [student.layer1, student.layer2, student.layer3]
        target: [teacher.layer1, teacher.layer2, teacher.layer3]
