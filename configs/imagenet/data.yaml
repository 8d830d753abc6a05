# ImageNet-1k, for the recipes beside this file. $IMAGENET holds train/ and val/, each with a folder for each class.
amp: auto

datasets:
  train:
    type: image_folder
    root: ${IMAGENET}/train
    transforms:
      - {type: random_resized_crop, size: 224}
      - {type: horizontal_flip}
      - &normalize {type: normalize, mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}
  val:
    type: image_folder
    root: ${IMAGENET}/val
    transforms:
      - {type: resize, size: 256}
      - {type: center_crop, size: 224}
      - *normalize
