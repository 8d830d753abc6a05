#pragma once

#include "tests/support/lab.h"

namespace retort::testing {

// Trains the files under configs/ for a few small steps, on made-up data, so that nothing is downloaded.
class ShippedConfigs : public Lab {
 protected:
  using Lab::Lab;

  static constexpr int kStepsInStage = 4;

  // Teachers come first: the others load what they leave.
  static Words configs_where(const std::function<bool(const std::string&)>& is_wanted) {
    Words names;
    for (const auto& file : fs::recursive_directory_iterator(configs())) {
      const std::string name = file.path().lexically_relative(configs());
      if (file.is_regular_file() && is_wanted(name) && load_config(file).find("output") != nullptr) {
        names.push_back(name);
      }
    }
    std::ranges::sort(names, {}, [](const std::string& name) { return std::pair(!is_teacher(name), name); });
    return names;
  }

  static bool is_teacher(const std::string& name) { return name.ends_with("teacher.yaml"); }

  static bool is_method(const std::string& name) {
    return name.starts_with("fashion_mnist/methods/") || name.starts_with("fashion_mnist/rotated/");
  }

  static ConfigNode tree_of_config(const std::string& name) { return load_config(configs() / name); }

  // Makes `exp.yaml` this config, and returns the options that shrink it. Each epoch ends in a batch of one.
  // A dataset is looked for in a folder named after its type.
  std::string shrunk(const std::string& name, int processes = 1, int steps = kStepsInStage) const {
    folder.write("exp.yaml", fmt::format("extends: '{}'", (configs() / name).string()));
    const ConfigNode tree = tree_of_config(name);
    std::string line;
    const auto set = [&](std::string change) {
      std::ranges::replace(change, ' ', '\t');
      line += " --set " + change;
    };
    for (const ConfigNode& dataset : tree.find("datasets")->children) {
      set(fmt::format("datasets.{}={{root: {}, limit: 9}}", dataset.key, dataset.text_of("type")));
      if (dataset.find("holdout") != nullptr && !dataset.find("holdout")->is_null()) {
        set(fmt::format("datasets.{}.holdout.size=10", dataset.key));
      }
    }
    for (const ConfigNode& model : tree.find("models")->children) {
      if (is_from_the_hub(model)) {
        set(fmt::format("models.{}={{type: {}, weights: random, preprocessing: 64}}", model.key,
                        model.find("type") != nullptr ? model.text_of("type") : "resnet18"));
      }
    }
    for (const ConfigNode& stage : tree.find("stages")->children) {
      const std::string path = "stages." + stage.text_of("name");
      set(fmt::format("{}={{epochs: null, steps: {}}}", path, steps));
      if (stage.find("train") != nullptr) {
        set(fmt::format("{}.train.batch_size={}", path, 4 / processes));
      }
      if (stage.find("scheduler") != nullptr) {
        set(path + ".scheduler.warmup=null");
      }
    }
    return line;
  }

  void write_fashion_mnist() const {
    for (const auto& [split, count] : {std::pair{"train", 40U}, {"t10k", 16U}}) {
      write_idx(fmt::format("{}-images-idx3-ubyte", split), {count, 28, 28}, 251);
      write_idx(fmt::format("{}-labels-idx1-ubyte", split), {count}, 10);
    }
  }

  static std::string pattern(size_t count, int limit) {
    std::string bytes(count, '\0');
    for (size_t index = 0; index < count; ++index) {
      bytes[index] = static_cast<char>(index * 7 % limit);
    }
    return bytes;
  }

 private:
  static fs::path configs() { return RETORT_SOURCE_DIR "/configs"; }

  void write_idx(const std::string& name, const std::vector<uint32_t>& shape, int limit) const {
    std::string header{'\0', '\0', '\x08', static_cast<char>(shape.size())};
    for (const uint32_t size : shape) {
      header += {'\0', '\0', static_cast<char>(size >> 8U), static_cast<char>(size)};
    }
    folder.write("fashion_mnist/" + name, header + pattern(c10::multiply_integers(shape), limit));
  }

  static bool is_from_the_hub(const ConfigNode& model) {
    const ConfigNode* weights = model.find("weights");
    return weights != nullptr &&
           (weights->find("path") != nullptr ? weights->text_of("path") : weights->text).starts_with("hf://");
  }
};

}  // namespace retort::testing
