# Inter-channel correlation (Liu et al., 2021), with KD.
extends: base.yaml
output: runs/fashion_mnist/methods/ickd

stages:
  - name: distil
    losses:
      soft: {type: kd, input: student, target: teacher, temperature: 4}
      channels: {type: ickd, input: student.layer3, target: teacher.layer3, weight: 2.5}
