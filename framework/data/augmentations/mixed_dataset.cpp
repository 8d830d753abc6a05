#include "data/augmentations/mixed_dataset.h"

#include <ATen/ATen.h>
#include <spdlog/fmt/fmt.h>

#include "data/augmentations/mixer.h"
#include "data/loader.h"
#include "data/sending.h"

namespace retort {
namespace {

// An ignored label has no class.
at::Tensor as_probabilities(const at::Tensor& labels, int64_t classes) {
  at::Tensor rows = at::empty({labels.size(0), classes}, at::kFloat);
  auto* out = rows.data_ptr<float>();
  for (const int64_t label : std::span(labels.const_data_ptr<int64_t>(), labels.size(0))) {
    for (int64_t each = 0; each < classes; ++each) {
      *out++ = each == label ? 1 : 0;
    }
  }
  return rows;
}

class MixedDataset : public Dataset {
 public:
  MixedDataset(std::shared_ptr<Dataset> plain, int64_t parts)
      : plain_(std::move(plain)),
        mixers_(mixers_among(plain_->transforms())),
        asked_classes_(classes_asked_by(plain_->transforms())),
        parts_(parts) {
    check_labels();
  }

  void load() override { plain_->load(); }
  DataInfo info() const override { return plain_->info(); }
  std::vector<std::string> class_names() const override { return plain_->class_names(); }
  Transforms transforms() const override { return plain_->transforms(); }
  bool is_slow() const override { return plain_->is_slow(); }
  uint64_t fingerprint() const override { return plain_->fingerprint(); }

  Batch batch(std::span<const int64_t> indices, RandomKey epoch_key, c10::Device device) const override {
    Batch batch = plain_->batch(indices, epoch_key, c10::kCPU);
    if (batch.contains("labels") && !batch.at("labels").is_floating_point()) {
      batch["labels"] = as_probabilities(batch.at("labels"), std::max(asked_classes_, *info().num_classes));
    }
    for (int64_t part = 0; part < std::min(parts_, std::ssize(indices)); ++part) {
      const auto [first, count] = Share{part, parts_}.of(std::ssize(indices));
      RandomKey key = epoch_key.child("mixing");
      for (const int64_t index : indices.subspan(first, count)) {
        key = key.child(index);
      }
      mix(batch, first, count, RandomStream(key));
    }
    return send_all_to(device, std::move(batch));
  }

 private:
  void mix(const Batch& batch, int64_t first, int64_t count, RandomStream stream) const {
    for (const auto& mixer : mixers_) {
      const double own_share = mixer->mix(batch.at("inputs").narrow(0, first, count), stream);
      if (batch.contains("labels")) {
        blend_with_previous(batch.at("labels").narrow(0, first, count), own_share);
      }
    }
  }

  void check_labels() const {
    const Mixer& mixer = *mixers_.front();
    const Batch sample = plain_->batch(std::array<int64_t, 1>{0}, RandomKey(), c10::kCPU);
    if (sample.contains("mask")) {
      throw Mistake(mixer.where, fmt::format("{} cannot mix samples that have a mask", mixer.type));
    }
    if (!sample.contains("labels")) {
      return;
    }
    const at::Tensor& labels = sample.at("labels");
    const std::optional<int64_t> classes = plain_->info().num_classes;
    if (labels.dim() > (labels.is_floating_point() ? 2 : 1) || (!labels.is_floating_point() && !classes)) {
      throw Mistake(mixer.where,
                    fmt::format("{} needs one class, or one row of numbers, for each image", mixer.type),
                    "with `labels: false` it mixes the images alone");
    }
    if (asked_classes_ > 0 && asked_classes_ < classes) {
      throw Mistake(mixer.where,
                    fmt::format("num_classes is {}, but the data has {}", asked_classes_, *classes));
    }
  }

  std::shared_ptr<Dataset> plain_;
  std::vector<std::shared_ptr<const Mixer>> mixers_;
  int64_t asked_classes_;
  int64_t parts_;
};

}  // namespace

bool mixes(const Dataset& dataset) { return !mixers_among(dataset.transforms()).empty(); }

std::shared_ptr<Dataset> with_mixing(std::shared_ptr<Dataset> dataset, int64_t parts) {
  return mixes(*dataset) ? std::make_shared<MixedDataset>(std::move(dataset), parts) : dataset;
}

}  // namespace retort
