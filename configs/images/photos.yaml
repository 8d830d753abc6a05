# Fine-tunes a hub model on the folder $PHOTOS, with a subfolder for each class, and distils it into MobileNetV3.
output: runs/images/photos
amp: auto
datasets:
  train:
    <<: &photos {type: image_folder, root: "${PHOTOS}"}
    holdout: {size: 0.1, use: rest}
    transforms: [{type: random_resized_crop, size: 224, scale: [0.35, 1]}, horizontal_flip]
  val: {<<: *photos, holdout: {size: 0.1, use: held_out}}
models:
  teacher: {weights: "hf://timm/resnet50.a1_in1k"}
  student: {type: mobilenet_v3_small}
stages:
  - name: finetune
    epochs: 5
    train: {dataset: train, batch_size: 32, drop_last: true}
    validate: {dataset: val}
    models: {teacher: {requires_grad: true}}
    losses: {labels: {type: cross_entropy, input: teacher}}
    optimizer: {type: adamw, lr: 5e-4, scheduler: {type: cosine, interval: step}}
  - name: distil
    epochs: 60
    losses: {labels: {type: cross_entropy, input: student, weight: 0.1}, soft: {type: kd, input: student, target: teacher}}
    optimizer: {type: adamw, lr: 2e-3, scheduler: {type: cosine, interval: step}}
