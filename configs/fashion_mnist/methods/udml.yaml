# PaddleClas's unified deep mutual learning, which also pulls the two students' features together.
extends: base.yaml
output: runs/fashion_mnist/methods/udml

models:
  teacher: null
  peer: {type: resnet8}

stages:
  - name: distil
    losses:
      labels: {input: [student, peer]}
      mutual: {type: symmetric_kl, input: student, target: peer, detach: false}
      features: {type: mse, input: student.layer3, target: peer.layer3, detach: false, weight: 0.1}
