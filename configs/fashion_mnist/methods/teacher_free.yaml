# Teacher-free KD (Yuan et al., 2020): the teacher is a model like the student, trained on labels.
extends: data.yaml
output: runs/fashion_mnist/methods/teacher_free

models:
  twin: {type: resnet8}
  student: {type: resnet8}

stages:
  - name: labels
    epochs: 10
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val, every_epochs: 5}
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: twin}
    optimizer: &sgd {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}

  - name: distil
    epochs: 10
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.5}
      soft: {type: kd, input: student, target: twin, temperature: 4, weight: 0.5}
    optimizer: *sgd
    scheduler: {type: cosine}
