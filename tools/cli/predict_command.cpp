#include <nlohmann/json.hpp>

#include "core/log.h"
#include "core/table.h"
#include "inference/prediction.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "train/new_inputs.h"

namespace retort::cli {
namespace {

constexpr int64_t kPredictionBatch = 32;

Located<std::string> dataset_to_follow(const Arguments& arguments, const StoredModel& model) {
  if (arguments.has("dataset")) {
    return {arguments.text("dataset"), {"--dataset", 0, 0, {}}};
  }
  const std::optional<TestConfig> scoring = model.usual_scoring();
  return scoring ? scoring->dataset : home_dataset(model.config(), model.name());
}

// One line for each of an input's likeliest classes, or one JSON object with them all.
std::string lines_for(const std::string& input, const Prediction& prediction,
                      const std::vector<std::string>& names, bool as_json) {
  std::string lines;
  nlohmann::ordered_json guesses;
  for (const auto [index, probability] : std::views::zip(prediction.classes, prediction.probabilities)) {
    const std::string label = index < std::ssize(names) ? names[index] : std::to_string(index);
    lines += tsv_line({input, label, fmt::format("{:.4f}", probability)});
    guesses.push_back({{"label", label}, {"index", index}, {"probability", probability}});
  }
  const nlohmann::ordered_json record{{"input", input}, {"predictions", guesses}};
  return as_json ? record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n' : lines;
}

int predict_inputs(const Arguments& arguments) {
  const std::vector<std::string> paths = arguments.all("input");
  if (paths.empty()) {
    throw Mistake("name at least one image, folder of images, or file of arrays");
  }
  const int64_t top = arguments.count("top", 1).value_or(1);
  const int64_t batch_size = arguments.count("batch-size", 1).value_or(kPredictionBatch);
  StoredModel model = open_model(arguments);
  for (const NewInputs& inputs :
       open_new_inputs({paths.begin(), paths.end()}, model, dataset_to_follow(arguments, model))) {
    const Graph graph = model.graph_for(*inputs.dataset);
    model.on_its_device([&](const Execution& execution) {
      predict(graph, execution, {"the inputs", inputs.dataset, batch_size}, top,
              [&](const Prediction& prediction) {
                show_status({});
                fmt::print("{}", lines_for(inputs.name_of(prediction.sample), prediction, model.class_names(),
                                           arguments.has("json")));
              });
    });
  }
  return 0;
}

}  // namespace

Command predict_command() {
  return {
      "predict", "Label new inputs: prints each with its class and that class's probability.",
      with_choice_options(
          {{"input", "INPUT...", "images, folders of them, or npz or safetensors files", Option::Kind::kRest},
           config_option(),
           run_option(),
           {"top", "N", "gives the N likeliest classes"},
           {"dataset", "NAME", "prepares the inputs as this dataset does; the validation data by default"},
           {"batch-size", "N", "samples in a batch"},
           {"json", "", "prints one object for each input", Option::Kind::kSwitch}}),
      predict_inputs};
}

}  // namespace retort::cli
