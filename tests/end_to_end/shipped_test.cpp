#include "tests/support/image_files.h"
#include "tests/support/lab.h"

namespace retort::testing {
namespace {

class Shipped : public Lab {
 protected:
  // Patterns of bytes in each dataset's format, in folders named after its type, so that nothing is
  // downloaded.
  void write_datasets() const {
    for (const auto& [split, count] : {std::pair{"train", 5100U}, {"t10k", 16U}}) {
      write_idx(fmt::format("{}-images-idx3-ubyte", split), {count, 28, 28}, 251);
      write_idx(fmt::format("{}-labels-idx1-ubyte", split), {count}, 10);
    }
    for (int batch = 1; batch <= 5; ++batch) {
      write_cifar(fmt::format("cifar10/data_batch_{}.bin", batch), 1020, 1);
    }
    write_cifar("cifar10/test_batch.bin", 16, 1);
    write_cifar("cifar100/train.bin", 5100, 2);
    write_cifar("cifar100/test.bin", 16, 2);
    if (has_image_libraries()) {
      write_image_folder("image_folder", {"cat", "dog"}, 20);
    }
  }

  static std::string pattern(size_t count, int limit) {
    std::string bytes(count, '\0');
    for (size_t index = 0; index < count; ++index) {
      bytes[index] = static_cast<char>(index * 7 % limit);
    }
    return bytes;
  }

  void write_idx(const std::string& name, const std::vector<uint32_t>& shape, int limit) const {
    std::string header{'\0', '\0', '\x08', static_cast<char>(shape.size())};
    for (const uint32_t size : shape) {
      header += {'\0', '\0', static_cast<char>(size >> 8U), static_cast<char>(size)};
    }
    folder.write("fashion_mnist/" + name, header + pattern(c10::multiply_integers(shape), limit));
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

  static bool is_from_the_hub(const ConfigNode& model) {
    const ConfigNode* weights = model.find("weights");
    return weights != nullptr &&
           (weights->find("path") != nullptr ? weights->text_of("path") : weights->text).starts_with("hf://");
  }

  // A few small steps of each stage.
  static void smoke_train(const std::string& name) {
    const std::string file = RETORT_SOURCE_DIR "/configs/" + name;
    const ConfigNode tree = load_config(file);
    Words words{RETORT_BIN_DIR "/train", "--config", file};
    const auto set = [&](const std::string& change) { words.insert(words.end(), {"--set", change}); };
    for (const ConfigNode& dataset : tree.find("datasets")->children) {
      if (dataset.text_of("type") == "image_folder" && !has_image_libraries()) {
        return;
      }
      set(fmt::format("datasets.{}.root={}", dataset.key, dataset.text_of("type")));
      set(fmt::format("datasets.{}.limit=8", dataset.key));
    }
    for (const ConfigNode& model : tree.find("models")->children) {
      if (is_from_the_hub(model)) {
        set(fmt::format("models.{}={{type: {}, weights: random, preprocessing: 64}}", model.key,
                        model.find("type") != nullptr ? model.text_of("type") : "resnet18"));
      }
    }
    for (const ConfigNode& stage : tree.find("stages")->children) {
      set(fmt::format("stages.{}={{epochs: null, steps: 4, train: {{dataset: {}, batch_size: 4}}}}",
                      stage.text_of("name"),
                      stage.find("train") != nullptr ? stage.find("train")->text_of("dataset") : "train"));
      if (stage.find("scheduler") != nullptr) {
        set(fmt::format("stages.{}.scheduler.warmup=null", stage.text_of("name")));
      }
    }
    const Ending ending = Process(words).wait();
    ASSERT_EQ(ending.status, 0) << name << ending.err;
    EXPECT_THAT(ending.err, Not(HasSubstr("warning"))) << name;
    const fs::path output = tree.text_of("output");
    if (tree.find("sweep") != nullptr) {
      EXPECT_THAT(read_file(output / "comparison.tsv"), HasSubstr("\tfinished\t"));
    } else {
      EXPECT_TRUE(records("train", output).back()["loss"].is_number());
    }
  }
};

TEST_F(Shipped, EveryConfigTrains) {
  write_datasets();
  const fs::path configs = RETORT_SOURCE_DIR "/configs";
  Words names;
  for (const auto& file : fs::recursive_directory_iterator(configs)) {
    if (file.is_regular_file() && load_config(file).find("stages") != nullptr) {
      names.push_back(file.path().lexically_relative(configs));
    }
  }
  // The others load what these leave.
  std::ranges::partition(names, [](const std::string& name) { return name.ends_with("teacher.yaml"); });
  std::ranges::for_each(names, smoke_train);
}

TEST_F(Shipped, ReferencePageIsCurrent) {
  EXPECT_TRUE(retort("list --markdown").out == read_file(RETORT_SOURCE_DIR "/docs/reference.md"))
      << "write it again with: build/bin/retort list --markdown > docs/reference.md";
}

}  // namespace
}  // namespace retort::testing
