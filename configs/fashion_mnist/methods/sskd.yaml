# Self-supervised KD (Xu et al., 2020). First a head on the teacher learns to match turned images with upright ones.
# Each step runs four views of each image.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/sskd

stages:
  - name: prepare
    epochs: 1
    inputs: {turned: rotations}
    models:
      teacher:
        adaptations:
          projection: {type: projection_head, input: fc@input}
    losses:
      pretext: {type: sskd_pretext, input: teacher(turned).projection}

  - name: distil
    epochs: 10
    inputs: {turned: rotations}
    models:
      student:
        adaptations:
          projection: {type: projection_head, input: fc@input}
          upright: {type: upright, input: student(turned)}
      teacher:
        adaptations:
          upright: {type: upright, input: teacher(turned)}
    losses:
      labels: {input: student.upright, weight: 0.1}
      soft: {type: kd, input: student.upright, target: teacher.upright, temperature: 4, weight: 0.9}
      similarities:
        type: sskd_similarity
        input: student(turned).projection
        target: teacher(turned).projection
        weight: 10
      turned: {type: sskd_logits, input: student(turned), target: teacher(turned), weight: 2.7}
