# Prime-aware adaptive distillation (Zhang et al., 2020): a plain squared distance, and then one with learnt variances.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/pad

stages:
  - name: prepare
    losses:
      labels: {type: cross_entropy, input: student}
      features: {type: mse, input: student.fc@input, target: teacher.fc@input}

  - name: distil
    losses:
      features: {type: pad, input: student.fc@input, target: teacher.fc@input}
