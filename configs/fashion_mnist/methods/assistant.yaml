# A teacher assistant (Mirzadeh et al., 2020): a model of middle size learns from the teacher, and then teaches the
# student. Run teacher.yaml first.
extends: data.yaml
output: runs/fashion_mnist/methods/assistant

models:
  teacher: {type: resnet20, weights: runs/fashion_mnist/methods/teacher}
  assistant: {type: resnet14}
  student: {type: resnet8}

stages:
  - name: assist
    epochs: 10
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val, every_epochs: 5}
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: assistant, weight: 0.1}
      soft: {type: kd, input: assistant, target: teacher, temperature: 4, weight: 0.9}
    optimizer: &sgd {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}

  - name: distil
    epochs: 10
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.1}
      soft: {type: kd, input: student, target: assistant, temperature: 4, weight: 0.9}
    optimizer: *sgd
    scheduler: {type: cosine}
