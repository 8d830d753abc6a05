datasets:
  data: {type: tensors, path: /tmp/project/data.safetensors, transforms: horizontal_flip}
models:
  student: {type: convnet, channels: 2, in_channels: 1, num_classes: 3}
