# Streamlined KD (2026).
extends: base.yaml
output: runs/fashion_mnist/methods/streamlined

stages:
  - name: distil
    losses:
      soft: {type: kd, input: student, target: teacher, temperature: 4}
      direction: {type: streamlined, input: student, target: teacher}
