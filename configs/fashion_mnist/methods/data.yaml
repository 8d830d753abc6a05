# Fashion-MNIST at 28 px. Students learn from 10,000 images and their mirror images, so that the teacher store soon
# holds every view. 5,000 other training images are held out for validation.
amp: auto
teacher_store: {max_gb: 4}

datasets:
  train:
    type: fashion_mnist
    split: train
    holdout: {size: 5000, use: rest}
    limit: 10000
    transforms:
      - {type: horizontal_flip}
      - &normalize {type: normalize, mean: [0.286], std: [0.353]}
  val:
    type: fashion_mnist
    split: train
    holdout: {size: 5000, use: held_out}
    transforms: [*normalize]
  test:
    type: fashion_mnist
    split: test
    transforms: [*normalize]

test: {dataset: test}
