#include "data/dataset.h"
#include "runtime/device.h"
#include "tests/gpu/fixture.h"
#include "tests/support/image_files.h"

namespace retort::testing {
namespace {

class GpuImages : public Gpu {
 protected:
  GpuImages() { register_data(registry()); }

  // How far each pixel of some samples is from the CPU's, in levels of a byte.
  static at::Tensor levels_off(const std::string& yaml) {
    const auto dataset = from_yaml<std::shared_ptr<Dataset>>(yaml);
    dataset->load();
    const std::array<int64_t, 8> indices = {0, 19, 2, 17, 4, 15, 6, 13};
    const Batch batch = dataset->batch(indices, RandomKey(), choose_device("auto", {}));
    EXPECT_FALSE(batch.at("inputs").is_cpu() || batch.at("labels").is_cpu());
    return (batch.at("inputs").cpu() - dataset->batch(indices, RandomKey(), c10::kCPU).at("inputs")).abs() *
           255;
  }
};

TEST_F(GpuImages, AreResizedAsOnTheCpu) {
  const auto levels_off_for = [](const at::Tensor& images) {
    write_samples("images.safetensors", {{"inputs", images}, {"labels", at::arange(20)}});
    return levels_off(
        "{type: tensors, path: images.safetensors, transforms: "
        "{type: random_resized_crop, size: [8, 9], interpolation: bicubic}}");
  };
  const at::Tensor bytes = at::randint(256, {20, 3, 24, 17}, RandomKey(3).generator(), at::kByte);
  EXPECT_LT(levels_off_for(bytes / 255).max().item<double>(), 0.01);
  EXPECT_LT(levels_off_for(bytes).max().item<double>(), 1.01);
  EXPECT_LT(levels_off_for(bytes).mean().item<double>(), 0.02);
}

TEST_F(GpuImages, ComeFromFilesAsOnTheCpu) {
  if (!has_image_libraries()) {
    GTEST_SKIP() << "this build has no libjpeg or no libpng";
  }
  write_image_folder("photos", {"a", "b", "c", "d"}, 5, 12);
  for (const char* ending : {"horizontal_flip", "{type: normalize, mean: 0.4, std: 0.3}",
                             "{type: normalize, mean: 0.4, std: 0.3}, random_erasing"}) {
    const std::string yaml = fmt::format(
        "{{type: image_folder, root: photos, transforms: [{{type: random_resized_crop, size: 8}}, {}]}}",
        ending);
    EXPECT_LT(levels_off(yaml).max().item<double>(), 0.01) << ending;
  }

  configure(
      "datasets: {train: {type: image_folder, root: photos, channels: 1, transforms: {type: center_crop, "
      "size: 8}}}");
  succeeds("--output cpu --set device=cpu");
  succeeds();
  expect_weights_close_to("cpu");
}

}  // namespace
}  // namespace retort::testing
