# CIFAR-100, for the recipes beside this file. 5,000 training images are held out for validation.
amp: auto

datasets:
  train:
    type: cifar100
    split: train
    holdout: {size: 5000, use: rest}
    transforms:
      - {type: random_crop, size: 32, padding: 4}
      - {type: horizontal_flip}
      - &normalize {type: normalize, mean: [0.5071, 0.4867, 0.4408], std: [0.2675, 0.2565, 0.2761]}
  val:
    type: cifar100
    split: train
    holdout: {size: 5000, use: held_out}
    transforms: [*normalize]
  test:
    type: cifar100
    split: test
    transforms: [*normalize]

test: {dataset: test}
