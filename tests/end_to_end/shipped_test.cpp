#include "tests/support/lab.h"

namespace retort::testing {
namespace {

class Shipped : public Lab {
 protected:
  // A pattern of bytes in the format of Fashion-MNIST, so that the test needs no download.
  void write_idx(const std::string& name, const std::vector<uint32_t>& shape, int limit) const {
    std::string bytes{'\0', '\0', '\x08', static_cast<char>(shape.size())};
    size_t count = 1;
    for (const uint32_t size : shape) {
      count *= size;
      bytes += {'\0', '\0', static_cast<char>(size >> 8U), static_cast<char>(size)};
    }
    for (size_t index = 0; index < count; ++index) {
      bytes += static_cast<char>(index * 7 % limit);
    }
    folder.write("fashion/" + name, bytes);
  }

  // A few small steps of each stage.
  static void smoke_train(const std::string& name) {
    const std::string file = RETORT_SOURCE_DIR "/configs/" + name;
    const ConfigNode tree = load_config(file);
    Words words{RETORT_BIN_DIR "/train", "--config", file};
    const auto set = [&](const std::string& change) { words.insert(words.end(), {"--set", change}); };
    for (const ConfigNode& dataset : tree.find("datasets")->children) {
      set(fmt::format("datasets.{}.root=fashion", dataset.key));
      set(fmt::format("datasets.{}.limit=8", dataset.key));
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
    EXPECT_THAT(ending.err, Not(HasSubstr("warning")));
    const fs::path output = tree.text_of("output");
    if (tree.find("sweep") != nullptr) {
      EXPECT_THAT(read_file(output / "comparison.tsv"), HasSubstr("\tfinished\t"));
    } else {
      EXPECT_TRUE(records("train", output).back()["loss"].is_number());
    }
  }
};

TEST_F(Shipped, EveryConfigTrains) {
  for (const auto& [split, count] : {std::pair{"train", 5100U}, {"t10k", 16U}}) {
    write_idx(fmt::format("{}-images-idx3-ubyte", split), {count, 28, 28}, 251);
    write_idx(fmt::format("{}-labels-idx1-ubyte", split), {count}, 10);
  }
  smoke_train("fashion_mnist/teacher.yaml");
  smoke_train("benchmark/accuracy-teacher.yaml");
  const fs::path configs = RETORT_SOURCE_DIR "/configs";
  for (const auto& file : fs::recursive_directory_iterator(configs)) {
    if (file.is_regular_file() && load_config(file).find("stages") != nullptr) {
      smoke_train(file.path().lexically_relative(configs));
    }
  }
}

TEST_F(Shipped, ReferencePageIsCurrent) {
  EXPECT_TRUE(retort("list --markdown").out == read_file(RETORT_SOURCE_DIR "/docs/reference.md"))
      << "write it again with: build/bin/retort list --markdown > docs/reference.md";
}

}  // namespace
}  // namespace retort::testing
