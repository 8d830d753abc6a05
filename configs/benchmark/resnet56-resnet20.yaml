# The work that tools/benchmark.sh times. The peers take the same values from tools/benchmark/workload.py.
seed: 0
output: runs/benchmark/resnet56-resnet20
device: cpu
amp: bf16
cuda_graph: true
cuda_kernels: true
log_every: 10

datasets:
  train:
    type: fashion_mnist
    split: train
    transforms:
      - {type: random_crop, size: 32, padding: 4}
      - {type: horizontal_flip}
      - {type: normalize, mean: [0.286], std: [0.353]}

models:
  teacher: {type: resnet56, in_channels: 1, num_classes: 10, weights: random}
  student: {type: resnet20, in_channels: 1, num_classes: 10}

stages:
  - name: distil
    steps: 60  # Less than an epoch: no sample repeats, so the teacher runs at every step.
    train: {dataset: train, batch_size: 64, drop_last: true}
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
