# Three students learn from one pass of ResNet-56, and each ends as it would alone. Run teacher.yaml first.
extends: data.yaml
output: runs/fashion_mnist/students

models:
  teacher: {type: resnet56, weights: {path: runs/fashion_mnist/teacher, which: best}}
  small: {type: resnet8}
  medium: {type: resnet14}
  large: {type: resnet20}

x-labels: &labels {type: cross_entropy, weight: 0.1}
x-soft: &soft {type: kd, target: teacher, temperature: 4, weight: 0.9}
x-sgd: &sgd {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}

stages:
  - name: distil
    epochs: 20
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      small_labels: {<<: *labels, input: small}
      small_soft: {<<: *soft, input: small}
      medium_labels: {<<: *labels, input: medium}
      medium_soft: {<<: *soft, input: medium}
      large_labels: {<<: *labels, input: large}
      large_soft: {<<: *soft, input: large}
    optimizer:
      - {<<: *sgd, modules: small}
      - {<<: *sgd, modules: medium}
      - {<<: *sgd, modules: large}
    scheduler: {type: cosine}
