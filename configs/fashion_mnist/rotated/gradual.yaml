# Gradual self-training (Kumar, Ma and Liang, 2020): in each round the student learns its own earlier guesses, on images
# that are turned a little further.
extends: source_only.yaml
output: runs/fashion_mnist/rotated/gradual

models:
  teacher: {type: convnet, channels: [16, 32], hidden: [64], dropout: 0.5}

stages:
  - name: adapt
    repeat: [turned10, turned15, turned20, turned25, turned30, turned35, turned40, turned45]
    epochs: 2
    models:
      teacher: {copy_from: student}
    losses:
      guesses: {type: pseudo_labels, input: student, target: teacher, quantile: 0.3}
      anchor: {type: parameter_distance, input: student, target: teacher, weight: 0.001}
    optimizer: {type: sgd, lr: 0.05, momentum: 0.9, weight_decay: 5e-4}
    scheduler: {type: cosine}
