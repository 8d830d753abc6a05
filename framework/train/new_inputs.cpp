#include "train/new_inputs.h"

#include "config/building.h"
#include "data/image_dataset.h"
#include "data/images/folder_walk.h"

namespace retort {
namespace {

// What ImageNet's evaluation keeps of a photo, for models that trained on random_resized_crop.
constexpr double kCentralShare = 0.875;

bool only_augments(std::string_view type) {
  return type.starts_with("random_") || type.ends_with("_flip") || type.contains("augment") ||
         type.contains("mix") || type == "color_jitter";
}

// A random crop becomes the central one.
std::vector<ConfigNode> without_chance(const ConfigNode& given) {
  ConfigNode transform = expand_shorthand(given, "type");
  const std::string type = transform.text_of("type");
  if (type == "random_resized_crop") {
    const Preprocessing central{.size = read_as<Shape>(*transform.find("size")),
                                .interpolation = transform.text_of("interpolation"),
                                .crop_fraction = kCentralShare};
    return central.framing().children;
  }
  if (type != "random_crop") {
    return only_augments(type) ? std::vector<ConfigNode>{} : std::vector{transform};
  }
  const ConfigNode crop = map_of({{"type", tree_of("center_crop")}, {"size", *transform.find("size")}});
  transform.set("type", tree_of("pad"));
  transform.erase("size");
  return transform.find("padding") != nullptr ? std::vector{transform, crop} : std::vector{crop};
}

ConfigNode fixed_transforms(const ConfigNode& dataset) {
  ConfigNode fixed = ConfigNode::list();
  if (const ConfigNode* given = dataset.find("transforms"); given != nullptr && !given->is_null()) {
    for (const ConfigNode& transform : read_as<std::vector<ConfigNode>>(*given)) {
      fixed.children.append_range(without_chance(transform));
    }
  }
  return fixed;
}

// Of a dataset whose images all have one size.
Shape shape_before_transforms(ConfigNode node) {
  node.erase("transforms");
  const auto plain = read_as<std::shared_ptr<Dataset>>(node);
  plain->load();
  if (!plain->info().holds_pixels) {
    throw Mistake(node.where, "these samples are not images, so the model cannot take image files",
                  "give it an npz or safetensors file with `inputs`");
  }
  return example_batch(*plain).at("inputs").sizes().slice(1).vec();
}

std::shared_ptr<Dataset> open_images(const std::vector<fs::path>& files, const ConfigNode& node,
                                     Dataset& like) {
  ConfigNode transforms = fixed_transforms(node);
  const ConfigNode keys = resolved_keys(like);
  const std::optional<int64_t> channels = parse_integer(keys.text_of("channels"));
  Shape shape;
  if (!channels || like.lacks_framing()) {
    shape = shape_before_transforms(node);
  } else if (std::ranges::none_of(transforms.children, [](const ConfigNode& transform) {
               return transform.text_of("type") == "resize";
             })) {
    like.load();
    // This fails if the crops were of photos of several sizes, which new ones then keep too.
    Mistakes().attempt({}, [&] { shape = shape_before_transforms(node); });
  }
  if (!shape.empty()) {
    transforms.children.insert(
        transforms.children.begin(),
        map_of({{"type", tree_of("resize")}, {"size", tree_of(Shape{shape[1], shape[2]})}}));
  }
  return dataset_of_image_files(files, read_as<Transforms>(transforms), channels ? *channels : shape[0],
                                parse_switch(keys.text_of("upright")).value_or(true));
}

std::shared_ptr<Dataset> open_arrays(const fs::path& file, const ConfigNode& node) {
  const auto arrays = read_as<std::shared_ptr<Dataset>>(map_of({{"type", tree_of("tensors")},
                                                                {"path", tree_of(file.string())},
                                                                {"labels", tree_of(false)},
                                                                {"transforms", fixed_transforms(node)}}));
  arrays->load();
  return arrays;
}

}  // namespace

std::string NewInputs::name_of(int64_t sample) const {
  return are_arrays ? fmt::format("{}[{}]", files.front().string(), sample) : files[sample].string();
}

std::vector<NewInputs> open_new_inputs(const std::vector<fs::path>& paths, const StoredModel& model,
                                       const Located<std::string>& like) {
  Dataset& dataset = *require_named(model.config().datasets, "dataset", like).value;
  const ConfigNode node = expand_shorthand(*model.tree().find("datasets")->find(like.value), "type");
  std::vector<NewInputs> groups;
  for (const fs::path& path : paths) {
    if (!fs::exists(path)) {
      throw missing_path(path);
    }
    const std::string extension = lower_case(path.extension().string());
    const bool are_arrays = extension == ".npz" || extension == ".safetensors";
    if (are_arrays || groups.empty() || groups.back().are_arrays) {
      groups.push_back({nullptr, {}, are_arrays});
    }
    groups.back().files.append_range(fs::is_directory(path) ? list_image_files(path) : std::vector{path});
  }
  for (NewInputs& group : groups) {
    group.dataset =
        group.are_arrays ? open_arrays(group.files.front(), node) : open_images(group.files, node, dataset);
  }
  return groups;
}

}  // namespace retort
