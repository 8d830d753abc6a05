# CIFAR-10, for the recipes beside this file. 5,000 training images are held out for validation.
amp: auto

datasets:
  train:
    type: cifar10
    split: train
    holdout: {size: 5000, use: rest}
    transforms:
      - {type: random_crop, size: 32, padding: 4}
      - {type: horizontal_flip}
      - &normalize {type: normalize, mean: [0.4914, 0.4822, 0.4465], std: [0.2470, 0.2435, 0.2616]}
  val:
    type: cifar10
    split: train
    holdout: {size: 5000, use: held_out}
    transforms: [*normalize]
  test:
    type: cifar10
    split: test
    transforms: [*normalize]

test: {dataset: test}
