# The work on JPEGs that tools/benchmark.sh times, in a folder that it lays out. The peers take the same values
# from tools/benchmark/workload.py.
seed: 0
output: runs/benchmark/resnet34-resnet18
device: cpu
amp: bf16
cuda_graph: true
cuda_kernels: true
log_every: 2

datasets:
  train: &photos
    type: image_folder
    root: photos
    transforms:
      - {type: random_resized_crop, size: 224}
      - {type: horizontal_flip}
      - {type: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  few: {<<: *photos, limit: 1}

models:
  teacher: {type: resnet34, num_classes: 1000, weights: random}
  student: {type: resnet18, num_classes: 1000}

stages:
  - name: distil
    steps: 12
    train: {dataset: train, batch_size: 32, drop_last: true}
    validate: {dataset: few}  # Otherwise the teacher is first scored on a thousand photos.
    losses:
      labels: {type: cross_entropy, input: student, weight: 0.1}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.9}
    optimizer: {type: sgd, lr: 0.01, momentum: 0.9, weight_decay: 5e-4}
