#include "tests/support/image_files.h"
#include "tests/train/in_process.h"

namespace retort::testing {
namespace {

constexpr const char* kFromFiles = R"(datasets:
  train:
    type: image_folder
    root: photos
    skip_unreadable: true
    transforms: [{type: random_resized_crop, size: 8}, horizontal_flip]
  val: {type: image_folder, root: photos, skip_unreadable: true, transforms: {type: resize, size: [8, 8]}}
)";

class TrainingOnFiles : public InProcess {
 protected:
  void SetUp() override {
    if (!has_image_libraries()) {
      GTEST_SKIP() << "this build has no libjpeg or no libpng";
    }
    write_image_folder("photos", {"ant", "bee", "cat"}, 7, 12);
    folder.write("photos/bee/2.jpg", read_file("photos/bee/2.jpg").substr(0, 640));
    configure(kFromFiles);
  }
};

TEST_F(TrainingOnFiles, SkipsADamagedFileAndResumesToTheSameBitsWithOtherWorkers) {
  EXPECT_THAT(succeeds("--output whole"), AllOf(HasSubstr("bee/2.jpg"), HasSubstr("1 of the 21 images")));
  EXPECT_EQ(records("validate", "whole").back()["samples"], 20);
  succeeds("--resume-from whole/checkpoints/step-00000003 --set stages.distil.train.workers=3");
  EXPECT_THAT(differing(weights("student", "whole"), weights()), ElementsAre());
}

TEST_F(TrainingOnFiles, RefusesToResumeOnChangedFiles) {
  succeeds();
  fs::copy_file("photos/ant/0.jpg", "photos/bee/2.jpg", fs::copy_options::overwrite_existing);
  EXPECT_THAT(refused("--set stages.distil.epochs=3"), HasSubstr("datasets.train"));
}

}  // namespace
}  // namespace retort::testing
