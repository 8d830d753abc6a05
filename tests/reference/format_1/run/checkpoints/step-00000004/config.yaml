output: /tmp/project/run
log_every: 3
ema: 0.5
checkpoint: {keep_last: 2}
datasets:
  data: {type: tensors, path: /tmp/project/data.safetensors, transforms: horizontal_flip}
models:
  teacher:
    type: mlp
    hidden: []
    weights: {path: /tmp/project/teacher.safetensors}
    in_features: 16
    num_classes: 3
  student: {type: convnet, channels: 2, in_channels: 1, num_classes: 3}
stages:
  - name: distil
    epochs: 2
    train: {dataset: data, batch_size: 6}
    validate: data
    models:
      student:
        adaptations:
          head: {type: linear, input: flatten, out_features: 3}
    losses:
      labels: {type: cross_entropy, input: student}
      soft: {type: kd, input: student.head, target: teacher}
    optimizer: {type: adam, lr: 0.01}
    scheduler: plateau
seed: 0
