# ResNet-20 on labels alone, by torchdistill's recipe. docs/recipes.md has the published scores.
extends: data.yaml
output: runs/cifar10/student

models:
  student: {type: resnet20}

stages:
  - name: train
    epochs: 182
    train: {dataset: train, batch_size: 64}
    validate: {dataset: val}
    losses:
      labels: {type: cross_entropy, input: student}
    optimizer: {type: sgd, lr: 0.1, momentum: 0.9, weight_decay: 1e-4}
    scheduler: {type: multi_step, milestones: [91, 136], gamma: 0.1}
