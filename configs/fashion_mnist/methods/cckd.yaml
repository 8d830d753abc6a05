# Correlation congruence (Peng et al., 2019), with KD.
extends: base.yaml
output: runs/fashion_mnist/methods/cckd

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
      correlations: {type: cckd, input: student.fc@input, target: teacher.fc@input, weight: 100}
