# ResNet-8x4 on labels alone, by mdistiller's recipe. docs/recipes.md has the published scores.
extends: data.yaml
output: runs/cifar100/student

models:
  student: {type: resnet8x4}

stages:
  - name: train
    epochs: 240
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: multi_step, milestones: [150, 180, 210], gamma: 0.1}
