# What the methods beside this file share: a ResNet-8 learns for 10 epochs, from labels and from the ResNet-20 that
# teacher.yaml trains. Run that first.
extends: data.yaml

models:
  teacher: {type: resnet20, weights: runs/fashion_mnist/methods/teacher}
  student: {type: resnet8}

stages:
  - name: distil
    epochs: 10
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val, every_epochs: 5}
    max_grad_norm: 5
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
