#include <nlohmann/json.hpp>
#include <zlib.h>

#include "tests/support/test_models.h"

// Holds every architecture against reference/models.json, and repeats the formulas of the script that made
// it.
namespace retort::testing {
namespace {

const nlohmann::json& originals() {
  static const auto kAll =
      nlohmann::json::parse(std::ifstream(RETORT_SOURCE_DIR "/tests/reference/models.json"));
  return kAll;
}

int64_t crc_of(const std::string& text) {
  return static_cast<int64_t>(::crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

at::Tensor pattern(const std::string& name, at::IntArrayRef shape) {
  const at::Tensor index = at::arange(10007);
  const at::Tensor period = ((index * index * 31 + index * 17 + crc_of(name)) % 10007) / 10007 - 0.5;
  const int64_t count = c10::multiply_integers(shape);
  return period.repeat(count / 10007 + 1).narrow(0, 0, count).view(shape);
}

at::Tensor filled(const std::string& name, const at::Tensor& tensor) {
  const at::Tensor values = pattern(name, tensor.sizes());
  if (tensor.dim() > 1) {
    return values.mul_(std::sqrt(12.0 / tensor[0].numel()));
  }
  return name.ends_with("weight") || name.ends_with("running_var") ? values / 2 + 1 : values / 4;
}

// Tensors whose names differ only in their numbers.
struct Role {
  double summed_sizes = 0;
  int64_t fewest_elements = std::numeric_limits<int64_t>::max();
};

std::map<std::string, Role> by_role(const NamedTensors& tensors) {
  std::map<std::string, Role> roles;
  for (const auto& [name, tensor] : tensors) {
    std::string key = name;
    std::erase_if(key, [](char letter) { return std::isdigit(letter); });
    Role& role = roles[key];
    role.summed_sizes += tensor.norm().item<double>() / std::sqrt(tensor.numel());
    role.fewest_elements = std::min(role.fewest_elements, tensor.numel());
  }
  return roles;
}

at::Tensor sizes_by_role(const NamedTensors& tensors) {
  std::vector<double> sizes;
  for (const auto& [name, role] : by_role(tensors)) {
    sizes.push_back(role.summed_sizes);
  }
  return at::tensor(sizes);
}

class Original : public ::testing::TestWithParam<std::string> {
 protected:
  const nlohmann::json& expected = originals().at(GetParam());
  const int64_t side = expected.at("side");
  const std::shared_ptr<Module> root =
      component<Architecture>(fmt::format("{{type: {}}}", GetParam()))->build({{3, side, side}, 4});

  void expect_same_tensors() const {
    std::string listing;
    for (const auto& [name, tensor] : state_of(*root)) {
      listing += fmt::format("{} {}\n", name, tensor.sizes().vec());
    }
    ASSERT_EQ(crc_of(listing), expected.at("listing_crc32")) << listing;
    EXPECT_EQ(count_elements(parameters_of(*root)), expected.at("parameters"));
  }

  // The draws differ, so sizes agree only as closely as two samples do.
  void expect_same_start() const {
    initialize_modules(*root, {});
    const std::vector<double> sizes = expected.at("start");
    for (const auto& [entry, size] : std::views::zip(by_role(parameters_of(*root)), sizes)) {
      const auto& [name, role] = entry;
      const double share = std::min(0.8, 0.01 + 2.5 / std::sqrt(role.fewest_elements));
      EXPECT_NEAR(role.summed_sizes, size, share * std::max(role.summed_sizes, size)) << name;
    }
  }

  TestStage filled_stage(c10::ScalarType dtype) const {
    for (const auto& [name, tensor] : state_of(*root)) {
      if (tensor.is_floating_point()) {
        tensor.set_data(filled(name, tensor).to(dtype));
      }
    }
    return {{std::make_shared<Model>("model", root, RandomKey())},
            {{"inputs", pattern("images", {2, 3, side, side}).to(dtype) * 4}}};
  }

  void expect_values(const at::Tensor& values, const std::string& key, double tolerance) const {
    const at::Tensor wanted = at::tensor(expected.at(key).get<std::vector<double>>());
    const double scale = wanted.numel() > 0 ? wanted.abs().max().item<double>() : 1;
    ASSERT_EQ(values.numel(), wanted.numel()) << key;
    EXPECT_TRUE(wanted.numel() == 0 || is_close(values.flatten() / scale, wanted / scale, tolerance)) << key;
  }

  void expect_same_evaluation() const {
    TestStage stage = filled_stage(at::kFloat);
    expect_values(stage.evaluate({"model"})[0], "eval", 1e-4);
    expect_values(stage.evaluate({"model"}, {})[0], "eval", 1e-4);
    std::vector<double> shares;
    for (const Node& node : stage.graph({"model"}).nodes) {
      if (const auto* dropout = node.layer_as<Dropout>(); dropout != nullptr && dropout->drops()) {
        shares.push_back(dropout->probability());
      }
    }
    expect_values(at::tensor(shares), "dropouts", 1e-6);
  }

  // In float64, because statistics of two samples magnify rounding errors.
  void expect_same_training() const {
    TestStage stage = filled_stage(at::kDouble);
    for (const auto& [path, module] : modules_of(*root)) {
      if (dynamic_cast<Dropout*>(module) != nullptr) {
        stage.freeze("model." + path);
      }
    }
    const at::Tensor scores = stage.train({"model"})[0];
    expect_values(scores, "train", 1e-6);
    expect_values(sizes_by_role(stage.gradients((scores * pattern("loss", {2, 4})).sum())), "gradients",
                  1e-6);
    NamedTensors statistics = stage.state();
    std::erase_if(statistics, [](const auto& entry) { return !entry.first.contains("running_"); });
    expect_values(sizes_by_role(statistics), "statistics", 1e-6);
  }
};

TEST_P(Original, IsMatched) {
  ASSERT_NO_FATAL_FAILURE(expect_same_tensors());
  if (expected.contains("eval")) {
    expect_same_start();
    expect_same_evaluation();
  }
  if (expected.contains("train")) {
    expect_same_training();
  }
}

Names original_names() {
  Names names;
  for (const auto& entry : originals().items()) {
    names.push_back(entry.key());
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Models, Original, ::testing::ValuesIn(original_names()), [](const auto& test) {
  const std::string type = test.param.substr(0, test.param.find(','));
  return type == test.param ? type : fmt::format("{}_with_keys_{}", type, test.index);
});

}  // namespace
}  // namespace retort::testing
