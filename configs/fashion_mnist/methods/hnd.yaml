# Head network distillation (Matsubara et al., 2019). The student is the teacher with a small head in place of its first
# two groups of layers. Only the head trains, and it has a bottleneck of 4 channels.
extends: base.yaml
output: runs/fashion_mnist/methods/hnd

models:
  student: {type: resnet20}

stages:
  - name: distil
    models:
      student:
        copy_from: {model: teacher, modules: [layer3, fc]}
        frozen_modules: [layer3, fc]
        sequential: [conv1, bn1, relu, +encoder, +bottleneck, +widen, +decoder, layer3, avgpool, flatten, fc]
        adaptations:
          encoder: {type: conv_reg, out_channels: 32, kernel_size: 3, stride: 2, padding: 1}
          bottleneck: {type: conv_reg, out_channels: 4, kernel_size: 3, padding: 1, relu: false}
          widen: {type: conv_reg, out_channels: 32, kernel_size: 3, padding: 1}
          decoder: {type: conv_reg, like: teacher.layer2, kernel_size: 3, padding: 1}
    losses:
      labels: null
      head: {type: mse, input: student.decoder, target: teacher.layer2}
    optimizer: {type: adam, lr: 1e-2}
