#pragma once

#include "data/sources/cifar_dataset.h"

namespace retort {

Publication fashion_mnist_publication();
Publication mnist_publication();
Publication cifar10_publication();
Publication cifar100_publication();

CifarLayout cifar10_layout();
CifarLayout cifar100_layout();

}  // namespace retort
