# GIFT (Abnar et al., 2021), for when there is no data between source and target: mixtures of their features stand in
# for it, and come closer to the target in each round.
extends: source_only.yaml
output: runs/fashion_mnist/rotated/gift

models:
  teacher: {type: convnet, channels: [16, 32], hidden: [64], dropout: 0.5}
  anchor: {type: convnet, channels: [16, 32], hidden: [64], dropout: 0.5}

stages:
  - name: adapt
    repeat: 8
    epochs: 2
    train: {dataset: upright, unlabelled: turned45, batch_size: 64}
    models:
      teacher: {copy_from: student}
      anchor: {copy_from: {model: student, once: true}}
    inputs:
      mixed:
        type: interpolation
        layer: features.0
        share: {type: linear, from: 0.2, to: 1, rounds: 7}
        concentration: 10
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.3}
      guesses: {type: pseudo_labels, input: student(mixed), target: teacher(mixed), quantile: 0.3}
      anchor: {type: parameter_distance, input: student, target: anchor, weight: 0.001}
    optimizer: {type: sgd, lr: 0.02, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
