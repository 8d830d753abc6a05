# What a teacher is worth when labels are few. Three models train in turn:
#   teacher    a wide convnet, on 55,000 labelled images
#   alone      a convnet a twenty-sixth of its size, on 1,000 labelled images
#   distilled  that same small model, taught further by the teacher on the 55,000 images without their labels
output: runs/quickstart
amp: auto
log_every: 200

x-images: &images
  type: fashion_mnist
  split: train
  holdout: {size: 5000, use: rest}
  transforms: [{type: normalize, mean: [0.286], std: [0.353]}]

datasets:
  labelled: *images
  few_labelled: {<<: *images, limit: 1000}
  unlabelled: {<<: *images, labels: false}
  val: {<<: *images, holdout: {size: 5000, use: held_out}}
  test: {<<: *images, split: test, holdout: null}

models:
  teacher: {type: convnet, channels: [32, 64, 128], hidden: [128], dropout: 0.2}
  alone: &small {type: convnet, channels: [8, 16]}
  distilled: *small

stages:
  - name: teacher
    epochs: 3
    train: {dataset: labelled, batch_size: 128}
    validate: {dataset: val}
    models:
      teacher: {requires_grad: true}
    losses:
      labels: {type: cross_entropy, input: teacher}
    optimizer: {type: adamw, lr: 3e-3}
    scheduler: {type: one_cycle}

  - name: alone
    epochs: 80
    train: {dataset: few_labelled, batch_size: 64}
    validate: {dataset: val, every_epochs: 20}
    losses:
      labels: {type: cross_entropy, input: alone}
    optimizer: {type: adamw, lr: 5e-3}
    scheduler: {type: one_cycle}

  - name: distil
    epochs: 4
    train: {dataset: unlabelled, batch_size: 128}
    validate: {dataset: val}
    models:
      distilled: {copy_from: alone}
    losses:
      soft: {type: kd, input: distilled, target: teacher, temperature: 2}
    optimizer: {type: adamw, lr: 1e-2}
    scheduler: {type: one_cycle}

test: {dataset: test}
