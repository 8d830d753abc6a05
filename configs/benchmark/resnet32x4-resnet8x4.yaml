extends: resnet56-resnet20.yaml
output: runs/benchmark/resnet32x4-resnet8x4

models:
  teacher: {type: resnet32x4, in_channels: 1, num_classes: 10, weights: random}
  student: {type: resnet8x4, in_channels: 1, num_classes: 10}
