#include "data/sources/image_folder.h"

#include <spdlog/fmt/fmt.h>

#include "config/keys.h"
#include "core/log.h"
#include "data/formats/unicode.h"
#include "data/images/folder_walk.h"

namespace retort {
namespace {

void check_class_folders(const Listing& listing) {
  std::vector<bool> has_images(listing.class_names.size());
  for (const int32_t label : listing.labels) {
    has_images[label] = true;
  }
  for (size_t label = 0; label < has_images.size(); ++label) {
    const std::string folder = (listing.root / listing.class_names[label]).string();
    if (!is_utf8(listing.class_names[label])) {
      throw Mistake(fmt::format("the name of the class folder '{}' is not in UTF-8", folder));
    }
    if (!has_images[label]) {
      log_warning(fmt::format("'{}' has no images, but counts as class {}", folder, label));
    }
  }
}

Listing list_folder(const fs::path& root, bool wants_labels) {
  Listing listing;
  listing.source = listing.root = root;
  FolderWalk walk(root);
  FolderWalk::Entries top = walk.entries_of("");
  for (int32_t label = 0; label < std::ssize(top.folders); ++label) {
    walk.collect(top.folders[label], listing.paths);
    listing.labels.resize(listing.paths.size(), label);
  }
  const bool has_classes = listing.paths.size() > 0;
  if (has_classes) {
    listing.num_classes = std::ssize(top.folders);
    listing.class_names = std::move(top.folders);
  }
  if (has_classes && wants_labels) {
    check_class_folders(listing);
    if (!top.images.empty()) {
      log_warning(
          fmt::format("'{}' has images that are in no class's folder, and are left out: {}, such as '{}'",
                      root.string(), top.images.size(), top.images.front()));
    }
  } else {
    for (const std::string& name : top.images) {
      listing.paths.add(name);
    }
    // For `limit`, these are one more class.
    listing.labels.resize(has_classes ? listing.paths.size() : 0, -1);
  }
  walk.finish(listing.paths.size());
  return listing;
}

}  // namespace

void ImageFolder::declare(Keys& keys) {
  keys.required("root", root_, "the folder");
  ImageDataset::declare(keys);
}

Listing ImageFolder::list() const {
  try {
    return list_folder(root_.value, wants_labels());
  } catch (const Mistake& mistake) {
    throw mistake.at(root_.where);
  }
}

}  // namespace retort
