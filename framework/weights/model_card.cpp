#include "weights/model_card.h"

#include <nlohmann/json.hpp>

#include "config/building.h"
#include "weights/hub.h"

namespace retort {
namespace {

using Card = nlohmann::json;

constexpr size_t kLargestCard = 32'000'000;
constexpr int kPillowBicubic = 3;

Card read_card(const WeightsSource& source, const std::string& name) {
  const std::optional<fs::path> file = source.path.starts_with(kHubScheme)
                                           ? fetch_hub_file_beside(source.path, name)
                                       : fs::is_directory(source.path) ? fs::path(source.path) / name
                                                                       : std::optional<fs::path>();
  return file && fs::exists(*file) ? Card::parse(read_file(*file, kLargestCard)) : Card::object();
}

ConfigNode scalar_of(const Card& value) {
  return tree_of(value.is_string() ? value.get<std::string>() : value.dump());
}

ConfigNode numbers_of(const Card& value) {
  return tree_of(value.is_array() ? value.get<std::vector<double>>() : std::vector{value.get<double>()});
}

ModelCard from_timm(const Card& config) {
  const Card& given = config.contains("pretrained_cfg") ? config.at("pretrained_cfg") : config;
  ModelCard card;
  card.architecture.set("type", scalar_of(config.at("architecture")));
  const auto size = given.at("input_size").get<std::array<int64_t, 3>>();
  card.traits.set("default_preprocessing",
                  map_of({{"size", tree_of(std::vector{size[1], size[2]})},
                          {"mean", numbers_of(given.at("mean"))},
                          {"std", numbers_of(given.at("std"))},
                          {"interpolation", tree_of(given.value("interpolation", "bicubic"))},
                          {"crop_fraction", tree_of(std::min(given.value("crop_pct", 0.875), 1.0))},
                          {"squash", tree_of(given.value("crop_mode", "") == "squash")}}));
  card.traits.set("classes", config.contains("label_names")
                                 ? tree_of(config.at("label_names").get<std::vector<std::string>>())
                                 : scalar_of(config.at("num_classes")));
  return card;
}

std::vector<int64_t> sides_of(const Card& size) {
  return size.is_object() ? std::vector<int64_t>{size.at("height"), size.at("width")}
                          : std::vector<int64_t>{size, size};
}

// The defaults are those of transformers' ViTImageProcessor.
ConfigNode vit_preprocessing(const Card& config, const Card& processor) {
  const std::vector<int64_t> resized =
      sides_of(processor.value("size", config.value("image_size", Card(224))));
  const std::vector<int64_t> size =
      processor.value("do_center_crop", false) ? sides_of(processor.at("crop_size")) : resized;
  const bool normalizes = processor.value("do_normalize", true);
  return map_of(
      {{"size", tree_of(size)},
       {"mean", numbers_of(normalizes ? processor.value("image_mean", Card(0.5)) : Card(0))},
       {"std", numbers_of(normalizes ? processor.value("image_std", Card(0.5)) : Card(1))},
       {"interpolation", tree_of(processor.value("resample", 2) == kPillowBicubic ? "bicubic" : "bilinear")},
       {"crop_fraction", tree_of(static_cast<double>(size[0]) / static_cast<double>(resized[0]))},
       {"squash", tree_of(true)}});
}

ModelCard from_transformers(const Card& config, const WeightsSource& source) {
  ModelCard card;
  const std::string type = config.at("model_type");
  card.architecture.set("type", tree_of("hub_" + type));
  if (type != "vit") {
    return card;
  }
  for (const char* key :
       {"hidden_size", "num_hidden_layers", "num_attention_heads", "intermediate_size", "patch_size",
        "layer_norm_eps", "qkv_bias", "hidden_act", "hidden_dropout_prob", "attention_probs_dropout_prob"}) {
    if (config.contains(key)) {
      card.architecture.set(key, scalar_of(config.at(key)));
    }
  }
  card.traits.set("default_preprocessing",
                  vit_preprocessing(config, read_card(source, "preprocessor_config.json")));
  if (config.contains("id2label")) {
    std::vector<std::string> names(config.at("id2label").size());
    for (size_t index = 0; index < names.size(); ++index) {
      names[index] = config.at("id2label").at(std::to_string(index));
    }
    card.traits.set("classes", tree_of(names));
  }
  return card;
}

}  // namespace

ModelCard read_model_card(const WeightsSource& source) {
  try {
    const Card config = read_card(source, "config.json");
    // timm itself caches its weights without this file, and they would then get the wrong pixels.
    if (config.empty() && source.path.starts_with("hf://timm/")) {
      throw Mistake(
          fmt::format("the config.json of {} is not in the cache, and the hub is off or out of reach",
                      source.path),
          "run once with the hub, or name the cached weights file and give `preprocessing`");
    }
    if (config.contains("architecture") &&
        (config.contains("pretrained_cfg") || config.contains("input_size"))) {
      return from_timm(config);
    }
    return config.contains("model_type") ? from_transformers(config, source) : ModelCard{};
  } catch (const Card::exception& error) {
    throw Mistake(source.where, fmt::format("cannot read the config files that come with {}", source.path),
                  error.what());
  } catch (const Mistake& mistake) {
    throw mistake.at(source.where);
  }
}

}  // namespace retort
