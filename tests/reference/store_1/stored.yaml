output: stored
teacher_store: {path: store}
datasets:
  data: {type: tensors, path: data.safetensors}
models:
  teacher: {type: convnet, channels: 2, weights: export}
  student: {type: mlp, hidden: []}
stages:
  - name: distil
    epochs: 1
    train: {dataset: data, batch_size: 6}
    losses:
      soft: {type: kd, input: student, target: teacher}
    optimizer: {type: sgd, lr: 0.1}
