#include "data/image_dataset.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "config/keys.h"
#include "core/hash.h"
#include "core/transfer.h"
#include "data/augmentations/order.h"
#include "data/images/decoder.h"
#include "data/images/survey.h"
#include "data/parallel.h"
#include "data/sending.h"

namespace retort {
namespace {

constexpr int64_t kMostFilesTried = 256;
constexpr int64_t kMostBytesTried = 8'000'000;
constexpr int64_t kMostFilesHashed = 2000;
constexpr int64_t kMostBytesHashed = 64'000'000;

class GivenImageFiles : public ImageDataset {
 public:
  GivenImageFiles(const std::vector<fs::path>& files, ImageReader reader)
      : ImageDataset({}, std::move(reader)) {
    for (const fs::path& file : files) {
      given_.paths.add(file.native());
    }
  }

 private:
  Listing list() const override { return given_; }

  Listing given_;
};

}  // namespace

void ImageDataset::declare(Keys& keys) {
  reader_.declare(keys);
  selection_.declare(keys);
  keys.optional("labels", wants_labels_, "false hides the labels, as if the samples had none");
  keys.optional("skip_unreadable", skips_unreadable_,
                "decodes every file beforehand, and leaves out and counts those that fail");
}

void ImageDataset::load() {
  if (is_loaded_) {
    return;
  }
  try {
    listing_ = list();
    rows_ = selection_.rows(listing_.paths.size(), listing_.labels);
    if (skips_unreadable_) {
      rows_ = readable_rows(listing_, rows_);
    }
    measure_files();
    try_some_files();
    is_loaded_ = true;
  } catch (const Mistake& mistake) {
    throw mistake.at(where);
  }
}

void ImageDataset::measure_files() {
  const std::vector<FileStamp> stamps = stamp_files(listing_, rows_);
  total_bytes_ = 0;
  digest_of_lengths_ = 0;
  for (int64_t index = 0; index < std::ssize(stamps); ++index) {
    if (stamps[index].bytes == 0) {
      read(index, RandomKey());  // Tells what is wrong with it.
    }
    total_bytes_ += stamps[index].bytes;
    digest_of_lengths_ = hash_bytes(std::to_string(stamps[index].bytes), digest_of_lengths_);
  }
}

void ImageDataset::try_some_files() {
  check_order(reader_.transforms, at::empty({0}, at::kByte));
  first_ = read(0, RandomKey());
  reader_.finish(first_);
  const std::vector<int64_t> tried = spread(kMostFilesTried, kMostBytesTried);
  for_each_in_parallel(std::ssize(tried),
                       [&](int64_t item) { read_like_the_first(tried[item], RandomKey()); });
}

std::vector<int64_t> ImageDataset::spread(int64_t most_samples, int64_t most_bytes) const {
  const int64_t size = std::ssize(rows_);
  std::vector<int64_t> indices(std::min({size, most_samples, most_bytes * size / total_bytes_ + 1}));
  for (int64_t item = 0; item < std::ssize(indices); ++item) {
    indices[item] = item * size / std::ssize(indices);
  }
  return indices;
}

std::vector<std::string> ImageDataset::class_names() const {
  return shows_labels() ? listing_.class_names : std::vector<std::string>();
}

void ImageDataset::number_classes_as(const std::vector<std::string>& names) {
  try {
    listing_.number_classes_as(names, shows_labels() ? std::span(rows_) : std::span<int64_t>());
  } catch (const Mistake& mistake) {
    throw mistake.at(where);
  }
}

at::Tensor ImageDataset::read(int64_t index, RandomKey epoch_key) const {
  const int64_t row = rows_.at(index);
  try {
    return reader_.read(listing_.path_of(row), index, epoch_key);
  } catch (const Unreadable& fault) {
    throw Mistake(
        where, fmt::format("cannot read the image {}: {}", listing_.describe(row), fault.what()),
        listing_.source.empty() ? "" : "`skip_unreadable: true` leaves out such files, and counts them");
  } catch (const Misfit& misfit) {
    throw Mistake(misfit.where, fmt::format("{}: {}", listing_.describe(row), misfit.what()));
  } catch (const Mistake& mistake) {
    throw Mistake(where, fmt::format("{}: {}", listing_.describe(row), mistake.what()));
  }
}

at::Tensor ImageDataset::read_like_the_first(int64_t index, RandomKey epoch_key) const {
  at::Tensor image = read(index, epoch_key);
  if (image.sizes() != first_.sizes()) {
    throw Mistake(
        where,
        fmt::format("{} comes out as {}x{}, but {} as {}x{}", listing_.describe(rows_[index]), image.size(2),
                    image.size(3), listing_.describe(rows_[0]), first_.size(2), first_.size(3)),
        "give the images one size, as with the transforms "
        "[{type: resize, size: 256}, {type: center_crop, size: 224}]");
  }
  return image;
}

// A GPU gets bytes, which are a quarter of the traffic, and normalises them itself.
at::Tensor ImageDataset::inputs_on(c10::Device device, std::span<const int64_t> indices,
                                   RandomKey epoch_key) const {
  const bool sends_bytes = !device.is_cpu() && first_.scalar_type() == at::kByte;
  const at::Tensor inputs = at::empty({std::ssize(indices), first_.size(1), first_.size(2), first_.size(3)},
                                      sends_bytes ? at::kByte : at::kFloat);
  const int64_t pixels = first_.numel();
  for_each_in_parallel(std::ssize(indices), [&](int64_t item) {
    const at::Tensor image = read_like_the_first(indices[item], epoch_key);
    if (sends_bytes) {
      std::copy_n(image.const_data_ptr<uint8_t>(), pixels, inputs.data_ptr<uint8_t>() + item * pixels);
    } else {
      reader_.finish_into(image, inputs.data_ptr<float>() + item * pixels);
    }
  });
  return sends_bytes ? reader_.finish(send_to(device, inputs)) : send_to(device, inputs);
}

Batch ImageDataset::batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const {
  Batch result{{"ids", at::tensor(at::IntArrayRef(indices.data(), indices.size()))},
               {"inputs", inputs_on(device, indices, epoch_key)}};
  if (shows_labels()) {
    std::vector<int64_t> labels(indices.size());
    std::ranges::transform(indices, labels.begin(),
                           [&](int64_t index) { return listing_.labels[rows_[index]]; });
    result["labels"] = at::tensor(labels);
  }
  return send_all_to(device, std::move(result));
}

// Names and dates play no part, so a copy of the data has the same fingerprint.
uint64_t ImageDataset::fingerprint() const {
  uint64_t digest = digest_of_lengths_;
  for (const int64_t index : spread(kMostFilesHashed, kMostBytesHashed)) {
    digest = hash_bytes(read_file(listing_.path_of(rows_[index])), digest);
  }
  for (const int64_t row : shows_labels() ? std::span(rows_) : std::span<const int64_t>()) {
    digest = hash_bytes(std::to_string(listing_.labels[row]), digest);
  }
  return digest;
}

int64_t ImageDataset::leaked_into(const Dataset& training) const {
  const auto* other = dynamic_cast<const ImageDataset*>(&training);
  std::error_code missing;
  if (other == nullptr || other == this || !other->shows_labels() ||
      !fs::equivalent(listing_.source, other->listing_.source, missing)) {
    return 0;
  }
  return selection_.held_out_among(rows_, other->rows_);
}

std::shared_ptr<Dataset> dataset_of_image_files(const std::vector<fs::path>& files, Transforms transforms,
                                                int64_t channels, bool turns_upright) {
  if (files.empty()) {
    throw Mistake("there are no image files to read");
  }
  if (channels != 1 && channels != 3) {
    throw Mistake(fmt::format("image files give 1 or 3 channels, not {}", channels));
  }
  auto dataset =
      std::make_shared<GivenImageFiles>(files, ImageReader{std::move(transforms), channels, turns_upright});
  dataset->load();
  return dataset;
}

}  // namespace retort
