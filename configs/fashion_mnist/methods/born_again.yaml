# Born-again networks (Furlanello et al., 2018): each generation starts afresh, and learns from the one before.
extends: data.yaml
output: runs/fashion_mnist/methods/born_again

models:
  teacher: {type: resnet8}
  student: {type: resnet8}

stages:
  - name: labels
    epochs: 10
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val, every_epochs: 5}
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: &sgd {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}

  - name: generation
    epochs: 10
    repeat: 2
    models:
      teacher: {copy_from: student}
      student: {reinitialize: true}
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.5}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.5}
    optimizer: *sgd
    scheduler: {type: cosine}
