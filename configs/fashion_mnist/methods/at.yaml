# Attention transfer (Zagoruyko and Komodakis, 2017).
extends: base.yaml
output: runs/fashion_mnist/methods/at

stages:
  - name: distil
    losses:
      attention:
        type: attention_transfer
        input: [student.layer1, student.layer2, student.layer3]
        target: [teacher.layer1, teacher.layer2, teacher.layer3]
        weight: 1000
