# KD from the weighted mean of two teachers' probabilities. Run second_teacher.yaml too.
extends: base.yaml
output: runs/fashion_mnist/methods/ensemble

models:
  teacher2: {type: resnet14, weights: runs/fashion_mnist/methods/second_teacher}

stages:
  - name: distil
    losses:
      labels: {weight: 0.1}
      soft: {type: kd, input: student, target: [teacher, teacher2], ensemble: [2, 1], temperature: 4, weight: 0.9}
