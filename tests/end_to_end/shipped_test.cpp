#include "tests/end_to_end/shipped.h"
#include "tests/support/image_files.h"

namespace retort::testing {
namespace {

class Shipped : public ShippedConfigs {
 protected:
  void write_datasets() const {
    write_fashion_mnist();
    for (int batch = 1; batch <= 5; ++batch) {
      write_cifar(fmt::format("cifar10/data_batch_{}.bin", batch), 10, 1);
    }
    write_cifar("cifar10/test_batch.bin", 16, 1);
    write_cifar("cifar100/train.bin", 50, 2);
    write_cifar("cifar100/test.bin", 16, 2);
    if (has_image_libraries()) {
      write_image_folder("image_folder", {"cat", "dog"}, 20);
    }
  }

  void write_cifar(const std::string& name, int records, int label_bytes) const {
    constexpr int kImageBytes = 3 * 32 * 32;
    const std::string pixels = pattern(kImageBytes + records, 251);
    std::string bytes;
    for (int record = 0; record < records; ++record) {
      bytes.append(label_bytes, static_cast<char>(record % 10)).append(pixels, record, kImageBytes);
    }
    folder.write(name, bytes);
  }

  void smoke_train(const std::string& name) const {
    const ConfigNode tree = tree_of_config(name);
    const auto is_images = [](const ConfigNode& set) { return set.text_of("type") == "image_folder"; };
    if (!has_image_libraries() && std::ranges::any_of(tree.find("datasets")->children, is_images)) {
      return;
    }
    const fs::path output = tree.text_of("output");
    const Ending ending = Process(train_command(shrunk(name) + " --output " + output.string())).wait();
    ASSERT_EQ(ending.status, 0) << name << ending.err;
    EXPECT_THAT(ending.err, Not(HasSubstr("warning"))) << name;
    if (tree.find("sweep") != nullptr) {
      EXPECT_THAT(read_file(output / "comparison.tsv"), HasSubstr("\tfinished\t"));
    } else {
      EXPECT_TRUE(records("train", output).back()["loss"].is_number());
    }
  }
};

// Those of the methods have tests of their own.
TEST_F(Shipped, EveryConfigTrains) {
  write_datasets();
  for (const std::string& name : configs_where(std::not_fn(is_method))) {
    smoke_train(name);
  }
}

TEST_F(Shipped, ReferencePageIsCurrent) {
  EXPECT_TRUE(retort("list --markdown").out == read_file(RETORT_SOURCE_DIR "/docs/reference.md"))
      << "write it again with: build/bin/retort list --markdown > docs/reference.md";
}

}  // namespace
}  // namespace retort::testing
