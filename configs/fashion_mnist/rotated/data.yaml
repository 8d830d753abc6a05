# Fashion-MNIST that turns away from its labels: 6,000 upright training images have them, and draws of 6,000 at
# each further angle have none. The task is the test images at 60 degrees.
amp: auto

x-unlabelled: &unlabelled {type: fashion_mnist, split: train, labels: false}

datasets:
  upright:
    type: fashion_mnist
    split: train
    holdout: {size: 6000, use: held_out}
    transforms:
      - {type: random_rotation, degrees: 5, interpolation: bilinear}
      - &normalize {type: normalize, mean: [0.286], std: [0.353]}
  turned10:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 10}
    transforms: [{type: random_rotation, degrees: [5, 15], interpolation: bilinear}, *normalize]
  turned20:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 20}
    transforms: [{type: random_rotation, degrees: [15, 25], interpolation: bilinear}, *normalize]
  turned30:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 30}
    transforms: [{type: random_rotation, degrees: [25, 35], interpolation: bilinear}, *normalize]
  turned40:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 40}
    transforms: [{type: random_rotation, degrees: [35, 45], interpolation: bilinear}, *normalize]
  turned50:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 50}
    transforms: [{type: random_rotation, degrees: [45, 55], interpolation: bilinear}, *normalize]
  turned60:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 60}
    transforms: [{type: random_rotation, degrees: [55, 65], interpolation: bilinear}, *normalize]
  test:
    type: fashion_mnist
    split: test
    transforms: [{type: random_rotation, degrees: [60, 60], interpolation: bilinear}, *normalize]

test: {dataset: test}
