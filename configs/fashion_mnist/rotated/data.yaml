# Fashion-MNIST that turns away from its labels: 6,000 upright training images have them, and a draw of 6,000 for
# each further 5 degrees has none. The task is the images at 45 degrees.
amp: auto

x-unlabelled: &unlabelled {type: fashion_mnist, split: train, labels: false}

datasets:
  upright:
    type: fashion_mnist
    split: train
    holdout: {size: 6000, use: held_out}
    transforms:
      - &turn {type: random_rotation, degrees: 5, interpolation: bilinear}
      - &normalize {type: normalize, mean: [0.286], std: [0.353]}
  turned10:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 10}
    transforms: [{<<: *turn, degrees: [5, 10]}, *normalize]
  turned15:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 15}
    transforms: [{<<: *turn, degrees: [10, 15]}, *normalize]
  turned20:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 20}
    transforms: [{<<: *turn, degrees: [15, 20]}, *normalize]
  turned25:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 25}
    transforms: [{<<: *turn, degrees: [20, 25]}, *normalize]
  turned30:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 30}
    transforms: [{<<: *turn, degrees: [25, 30]}, *normalize]
  turned35:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 35}
    transforms: [{<<: *turn, degrees: [30, 35]}, *normalize]
  turned40:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 40}
    transforms: [{<<: *turn, degrees: [35, 40]}, *normalize]
  turned45:
    <<: *unlabelled
    holdout: {size: 6000, use: held_out, seed: 45}
    transforms: [{<<: *turn, degrees: [40, 45]}, *normalize]
  val:
    type: fashion_mnist
    split: train
    holdout: {size: 6000, use: rest}
    limit: 2000
    transforms: &target [{<<: *turn, degrees: [45, 45]}, *normalize]
  test: {type: fashion_mnist, split: test, transforms: *target}

test: {dataset: test}
