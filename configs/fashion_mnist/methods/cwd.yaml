# Channel-wise distillation (Shu et al., 2021).
extends: base.yaml
output: runs/fashion_mnist/methods/cwd

stages:
  - name: distil
    losses:
      channels: {type: cwd, input: student.layer3, target: teacher.layer3, temperature: 4, weight: 3}
