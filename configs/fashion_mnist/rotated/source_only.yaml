# Trains on the upright images alone. The other files here go on from this stage.
extends: data.yaml
output: runs/fashion_mnist/rotated/source_only

models:
  student: {type: convnet, channels: [16, 32], hidden: [64], dropout: 0.5}

stages:
  - name: source
    epochs: 8
    train: {dataset: upright, batch_size: 64}
    validate: {dataset: val, every_epochs: 8}
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
