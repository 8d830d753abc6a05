# kd.yaml for two students at three temperatures, ending in a comparison. Run teacher.yaml first.
extends: kd.yaml
output: runs/fashion_mnist/sweep

sweep:
  models.student.type: [resnet8, resnet20]
  stages.distil.losses.soft.temperature: [2, 4, 8]
