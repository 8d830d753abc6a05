#pragma once

#include "tests/data/fixture.h"
#include "tests/support/image_files.h"

namespace retort::testing {

inline fs::path reference_image(const std::string& name) {
  return fs::path(RETORT_SOURCE_DIR) / "tests/reference/images" / name;
}

class ImageTest : public DataTest {
 public:
  void SetUp() override {
    if (!has_image_libraries()) {
      GTEST_SKIP() << "this build has no libjpeg or no libpng";
    }
  }

  // A picture of one shade, by which it is known again.
  void draw(const fs::path& name, int shade, int64_t side = 4) const {
    write_image(scratch / "drawn.png", at::full({1, side, side}, shade, at::kByte));
    scratch.write(name, read_file(scratch / "drawn.png"));
    fs::remove(scratch / "drawn.png");
  }

  static std::vector<int64_t> shades_of(const std::shared_ptr<Dataset>& dataset) {
    return values_of(whole(dataset).at("inputs").flatten(1).select(1, 0).mul(255).round());
  }

  static std::vector<int64_t> labels_of(const std::shared_ptr<Dataset>& dataset) {
    return values_of(whole(dataset).at("labels"));
  }

  std::shared_ptr<Dataset> folder(const std::string& name, const std::string& keys = {}) const {
    return load_dataset(
        fmt::format("{{type: image_folder, root: '{}', {}}}", (scratch / name).string(), keys));
  }

  std::shared_ptr<Dataset> table(const std::string& text, const std::string& keys = {}) const {
    return load_dataset(
        fmt::format("{{type: image_list, path: '{}', {}}}", scratch.write("list.csv", text).string(), keys));
  }
};

}  // namespace retort::testing
