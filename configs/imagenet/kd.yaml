# Knowledge distillation from torchvision's pretrained ResNet-34 to ResNet-18, by torchdistill's recipe.
extends: student.yaml
output: runs/imagenet/kd

models:
  teacher: {type: resnet34, weights: "hf://timm/resnet34.tv_in1k"}

stages:
  - name: train
    epochs: 100
    losses:
      labels: {weight: 0.5}
      soft: {type: kd, input: student, target: teacher, temperature: 1, weight: 0.5}
    scheduler: {milestones: [30, 60, 90]}
