# Trains the ResNet-56 that kd.yaml and fitnet.yaml learn from.
extends: data.yaml
output: runs/fashion_mnist/teacher

models:
  resnet: {type: resnet56}

stages:
  - name: train
    epochs: 20
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: resnet}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, nesterov: true, weight_decay: 5e-4, no_decay: [bias, norm]}
    scheduler: {type: cosine, warmup: {steps: 200}}
