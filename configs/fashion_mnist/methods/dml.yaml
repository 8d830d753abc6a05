# Deep mutual learning (Zhang et al., 2018): two students teach each other.
extends: base.yaml
output: runs/fashion_mnist/methods/dml

models:
  teacher: null
  peer: {type: resnet8}

stages:
  - name: distil
    losses:
      labels: {input: [student, peer]}
      mutual: {type: kd, input: [student, peer], target: [peer, student]}
