# Probabilistic knowledge transfer (Passalis and Tefas, 2018).
extends: base.yaml
output: runs/fashion_mnist/methods/pkt

stages:
  - name: distil
    losses:
      neighbours: {type: pkt, input: student.fc@input, target: teacher.fc@input, weight: 30000}
