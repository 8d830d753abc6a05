# Knowledge distillation from DenseNet-BC to ResNet-20, by torchdistill's recipe. Run teacher.yaml first.
extends: student.yaml
output: runs/cifar10/kd

models:
  teacher: {type: densenet_bc_k12_depth100, weights: {path: runs/cifar10/teacher, which: best}}

stages:
  - name: train
    losses:
      labels: {weight: 0.9}
      soft: {type: kd, input: student, target: teacher, temperature: 4, weight: 0.1}
