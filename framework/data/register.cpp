#include "data/augmentations/augmentations.h"
#include "data/dataset.h"
#include "data/sources/catalog.h"
#include "data/sources/image_folder.h"
#include "data/sources/image_list.h"
#include "data/sources/mnist_dataset.h"
#include "data/sources/tensors_dataset.h"
#include "data/transforms/crops.h"
#include "data/transforms/flip.h"
#include "data/transforms/normalize.h"
#include "data/transforms/resize.h"

namespace retort {

void register_data(Registry& registry) {
  registry.add<MnistDataset>("fashion_mnist", "28x28 grey pictures of clothes, in 10 classes",
                             fashion_mnist_publication());
  registry.add<MnistDataset>("mnist", "28x28 grey handwritten digits", mnist_publication());
  registry.add<CifarDataset>("cifar10", "32x32 colour photos in 10 classes", cifar10_publication(),
                             cifar10_layout());
  registry.add<CifarDataset>("cifar100", "32x32 colour photos in 100 classes", cifar100_publication(),
                             cifar100_layout());
  registry.add<TensorsDataset>("tensors", "your own arrays, from a safetensors or npz file");
  registry.add<ImageFolder>("image_folder", "image files, in a subfolder for each class or with no labels");
  registry.add<ImageList>("image_list", "image files that a table names, with or without labels");

  using enum RandomFlip::Direction;
  registry.add<Resize>("resize", "scales the image, with antialiasing");
  registry.add<RandomResizedCrop>("random_resized_crop",
                                  "cuts out a part of random area and shape, and resizes it");
  registry.add<Pad>("pad", "adds a border");
  registry.add<RandomCrop>("random_crop", "pads, then cuts out a part at random");
  registry.add<CenterCrop>("center_crop", "cuts out the middle");
  registry.add<RandomFlip>("horizontal_flip", "swaps left and right at random", kHorizontal);
  registry.add<RandomFlip>("random_horizontal_flip", "torchvision's name for horizontal_flip", kHorizontal);
  registry.add<RandomFlip>("vertical_flip", "swaps top and bottom at random", kVertical);
  registry.add<RandomFlip>("random_vertical_flip", "torchvision's name for vertical_flip", kVertical);
  registry.add<Normalize>("normalize", "subtracts the mean and divides by the standard deviation");
  register_augmentations(registry);
}

}  // namespace retort
