# Knowledge distillation (Hinton, Vinyals and Dean, 2015) from ResNet-56 to ResNet-20. Run teacher.yaml first.
extends: data.yaml
output: runs/fashion_mnist/kd

models:
  teacher: {type: resnet56, weights: {path: runs/fashion_mnist/teacher, which: best}}
  student: {type: resnet20}

stages:
  - name: distil
    epochs: 20
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
