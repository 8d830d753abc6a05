# Fashion-MNIST at 32 px, for the recipes beside this file. 5,000 training images are held out for validation.
amp: auto

datasets:
  train:
    type: fashion_mnist
    split: train
    holdout: {size: 5000, use: rest}
    transforms:
      - {type: random_crop, size: 32, padding: 4}
      - {type: horizontal_flip}
      - &normalize {type: normalize, mean: [0.286], std: [0.353]}
  val:
    type: fashion_mnist
    split: train
    holdout: {size: 5000, use: held_out}
    transforms: &padded [{type: pad, padding: 2}, *normalize]
  test:
    type: fashion_mnist
    split: test
    transforms: *padded

test: {dataset: test}
