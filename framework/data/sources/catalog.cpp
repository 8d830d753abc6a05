#include "data/sources/catalog.h"

// The checksums are those that TensorFlow Datasets records for these addresses.

namespace retort {

// Debian compresses its copy afresh, so these checksums hold only for the publisher's files.
Publication fashion_mnist_publication() {
  return {
      .url = "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
      .checksums =
          {{"train-images-idx3-ubyte.gz", "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84"},
           {"train-labels-idx1-ubyte.gz", "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845"},
           {"t10k-images-idx3-ubyte.gz", "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073"},
           {"t10k-labels-idx1-ubyte.gz", "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5"}},
      .subfolder = "FashionMNIST/raw",
      .system_folder = "/usr/share/datasets/fashion-mnist"};
}

Publication mnist_publication() {
  return {
      .url = "https://storage.googleapis.com/cvdf-datasets/mnist/",
      .checksums =
          {{"train-images-idx3-ubyte.gz", "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609"},
           {"train-labels-idx1-ubyte.gz", "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c"},
           {"t10k-images-idx3-ubyte.gz", "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6"},
           {"t10k-labels-idx1-ubyte.gz", "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6"}},
      .subfolder = "MNIST/raw"};
}

Publication cifar10_publication() {
  return {.url = "https://www.cs.toronto.edu/~kriz/",
          .checksums = {{"cifar-10-binary.tar.gz",
                         "c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"}},
          .subfolder = "cifar-10-batches-bin",
          .pickled_folder = "cifar-10-batches-py"};
}

Publication cifar100_publication() {
  return {.url = "https://www.cs.toronto.edu/~kriz/",
          .checksums = {{"cifar-100-binary.tar.gz",
                         "58a81ae192c23a4be8b1804d68e518ed807d710a4eb253b1f2a199162a40d8ec"}},
          .subfolder = "cifar-100-binary",
          .pickled_folder = "cifar-100-python"};
}

CifarLayout cifar10_layout() {
  return {.num_classes = 10,
          .label_bytes = 1,
          .train_files = {"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin",
                          "data_batch_5.bin"},
          .test_files = {"test_batch.bin"}};
}

CifarLayout cifar100_layout() {
  return {.num_classes = 100, .label_bytes = 2, .train_files = {"train.bin"}, .test_files = {"test.bin"}};
}

}  // namespace retort
