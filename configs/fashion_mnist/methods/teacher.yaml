# Trains the ResNet-20 that the methods beside this file learn from, on all 55,000 training images.
extends: data.yaml
output: runs/fashion_mnist/methods/teacher

datasets:
  train:
    limit: null
    transforms:
      - {type: random_crop, size: 28, padding: 2}
      - {type: horizontal_flip}
      - {type: normalize, mean: [0.286], std: [0.353]}

models:
  resnet: {type: resnet20}

stages:
  - name: train
    epochs: 10
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: resnet}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, nesterov: true, weight_decay: 5e-4, no_decay: [bias, norm]}
    scheduler: {type: cosine, warmup: {steps: 200}}
