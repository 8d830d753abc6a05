# Trains the DenseNet-BC that kd.yaml learns from.
extends: student.yaml
output: runs/cifar10/teacher

models:
  student: null
  densenet: {type: densenet_bc_k12_depth100}

stages:
  - name: train
    epochs: 300
    losses:
      labels: {input: densenet}
    scheduler: {milestones: [150, 225]}
