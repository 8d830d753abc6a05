# FitNets (Romero et al., 2015): a hint for the student's first half, and then KD.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/fitnet

stages:
  - name: prepare
    models:
      student:
        adaptations:
          regressor: {type: conv_reg, input: layer2, like: teacher.layer2, kernel_size: 1}
    losses:
      hint: {type: mse, input: student.regressor, target: teacher.layer2}

  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
