#include "core/random.h"
#include "tests/gpu/fixture.h"
#include "tests/support/image_files.h"

namespace retort::testing {
namespace {

class GpuImages : public Gpu {
 protected:
  void expect_the_cpus_weights(const std::string& yaml) {
    SCOPED_TRACE(yaml);
    configure(yaml);
    succeeds("--overwrite --output cpu --set device=cpu");
    succeeds("--overwrite");
    expect_weights_close_to("cpu");
  }
};

TEST_F(GpuImages, AreResizedAsOnTheCpu) {
  const at::Tensor bytes = at::randint(256, {50, 1, 14, 11}, RandomKey(3).generator(), at::kByte);
  for (const at::Tensor& images : {bytes, bytes / 255}) {
    write_samples("train.safetensors", {{"inputs", images}, {"labels", at::arange(50).remainder(4)}});
    expect_the_cpus_weights(
        "datasets: {train: {transforms: {type: random_resized_crop, size: 8, interpolation: bicubic}}}");
  }
}

TEST_F(GpuImages, ComeFromFilesAsOnTheCpu) {
  if (!has_image_libraries()) {
    GTEST_SKIP() << "this build has no libjpeg or no libpng";
  }
  write_image_folder("photos", {"a", "b", "c", "d"}, 5, 12);
  for (const char* ending : {"horizontal_flip", "{type: normalize, mean: 0.4, std: 0.3}",
                             "{type: normalize, mean: 0.4, std: 0.3}, random_erasing"}) {
    expect_the_cpus_weights(
        fmt::format("datasets: {{train: {{type: image_folder, root: photos, channels: 1, "
                    "transforms: [{{type: random_resized_crop, size: 8}}, {}]}}}}",
                    ending));
  }
}

}  // namespace
}  // namespace retort::testing
