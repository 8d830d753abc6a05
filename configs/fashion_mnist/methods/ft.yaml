# Factor transfer (Kim, Park and Kwak, 2018). First the teacher's paraphraser trains, as an autoencoder.
extends: base_two_stages.yaml
output: runs/fashion_mnist/methods/ft

stages:
  - name: prepare
    models:
      teacher:
        adaptations:
          encoder: {type: factor_coder, input: layer3, rate: 0.5}
          decoder: {type: factor_coder, input: encoder, like: layer3}
    losses:
      reconstruction: {type: mse, input: teacher.decoder, target: teacher.layer3}

  - name: distil
    epochs: 10
    models:
      student:
        adaptations:
          translator: {type: factor_coder, input: layer3, like: teacher.encoder}
    losses:
      factors: {type: factor_transfer, input: student.translator, target: teacher.encoder, weight: 200}
