# A mean teacher (Tarvainen and Valpola, 2017): the student learns from its own moving average.
extends: base.yaml
output: runs/fashion_mnist/methods/mean_teacher

models:
  teacher: {type: resnet8, weights: null}

stages:
  - name: distil
    models:
      teacher: {average_of: {model: student, decay: 0.99}}
    losses:
      consistency:
        type: kd
        input: student
        target: teacher
        temperature: 2
        weight: {type: cosine, from: 0, to: 1, epochs: 4}
