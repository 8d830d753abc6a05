#pragma once

#include <memory>
#include <string>
#include <vector>

#include "data/dataset.h"
#include "data/images/image_reader.h"
#include "data/images/listing.h"
#include "data/selection.h"

namespace retort {

// A dataset that holds only the names of its image files, and decodes them for each batch.
class ImageDataset : public Dataset {
 public:
  void declare(Keys& keys) override;

  void load() final;
  DataInfo info() const final { return {std::ssize(rows_), listing_.num_classes}; }
  std::vector<std::string> class_names() const final;
  void number_classes_as(const std::vector<std::string>& names) final;
  Transforms transforms() const final { return reader_.transforms; }
  bool lacks_framing() const final { return !reader_.has_framing(); }
  bool is_slow() const final { return true; }
  Batch batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const final;
  uint64_t fingerprint() const final;
  int64_t leaked_into(const Dataset& training) const final;

 protected:
  explicit ImageDataset(Selection selection = {}, ImageReader reader = {})
      : selection_(std::move(selection)), reader_(std::move(reader)) {}

  bool wants_labels() const { return wants_labels_; }

 private:
  // At least one image.
  virtual Listing list() const = 0;

  bool shows_labels() const { return wants_labels_ && !listing_.labels.empty(); }
  void measure_files();
  void try_some_files();
  // Evenly spaced samples whose files have about this many bytes in all, or every sample.
  std::vector<int64_t> spread(int64_t most_samples, int64_t most_bytes) const;
  // The errors of these two name the file.
  at::Tensor read(int64_t index, RandomKey epoch_key) const;
  at::Tensor read_like_the_first(int64_t index, RandomKey epoch_key) const;
  at::Tensor inputs_on(c10::Device device, std::span<const int64_t> indices, RandomKey epoch_key) const;

  Selection selection_;
  ImageReader reader_;
  bool wants_labels_ = true;
  bool skips_unreadable_ = false;

  bool is_loaded_ = false;
  Listing listing_;
  std::vector<int64_t> rows_;
  int64_t total_bytes_ = 0;
  uint64_t digest_of_lengths_ = 0;
  // Sample 0, as `read` gives it.
  at::Tensor first_;
};

// These files, in this order and with no labels, already loaded.
std::shared_ptr<Dataset> dataset_of_image_files(const std::vector<fs::path>& files, Transforms transforms,
                                                int64_t channels, bool turns_upright = true);

}  // namespace retort
