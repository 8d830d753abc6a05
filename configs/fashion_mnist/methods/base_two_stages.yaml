# As base.yaml, for methods that spend the first 2 of the 10 epochs on features alone.
extends: data.yaml

models:
  teacher: {type: resnet20, weights: runs/fashion_mnist/methods/teacher}
  student: {type: resnet8}

stages:
  - name: prepare
    epochs: 2
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val, every_epochs: 5}
    optimizer: {type: adam, lr: 3e-3}

  - name: distil
    epochs: 8
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
