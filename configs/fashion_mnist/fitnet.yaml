# FitNets (Romero et al., 2015): the student's first half learns the teacher's features through a regressor,
# and then all of it learns the teacher's scores. Run teacher.yaml first.
extends: data.yaml
output: runs/fashion_mnist/fitnet

models:
  teacher: {type: resnet56, weights: {path: runs/fashion_mnist/teacher, which: best}}
  student: {type: resnet20}

stages:
  - name: hint
    epochs: 2
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    models:
      student:
        sequential: [conv1, bn1, relu, layer1, layer2, +regressor]
        adaptations:
          regressor: {type: conv_reg, out_channels: 32, kernel_size: 1}
    losses:
      hint: {type: mse, input: student.regressor, target: teacher.layer2}
    optimizer: {type: adam, lr: 1e-3}

  - name: distil
    epochs: 20
    max_grad_norm: 5
    models:
      student:
        frozen_modules: [conv1, bn1]
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
    optimizer:
      type: sgd
      lr: 0.05
      momentum: 0.9
      weight_decay: 5e-4
      module_wise_params:
        - {module: student.fc, lr: 0.1, weight_decay: 0}
    scheduler: {type: multi_step, milestones: [10, 15], gamma: 0.1}
