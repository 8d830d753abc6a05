# ResNet-18 on labels alone, by torchvision's recipe. docs/recipes.md has the published scores.
extends: data.yaml
output: runs/imagenet/student

models:
  student: {type: resnet18}

stages:
  - name: train
    epochs: 90
    train: {dataset: train, batch_size: 256, workers: 8}
    validate: {dataset: val, workers: 8}
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.1, momentum: 0.9, weight_decay: 1e-4}
    scheduler: {type: multi_step, milestones: [30, 60], gamma: 0.1}
