#include "tests/support/store_log.h"
#include "tests/train/in_process.h"
#include "weights/weights_file.h"

namespace retort::testing {
namespace {

// reference/format_1 is a run and its export, and reference/store_1 a teacher store, as the first releases of
// their formats wrote them. They are never written again.
class FirstFormat : public InProcess {
 protected:
  FirstFormat() { fs::copy(RETORT_SOURCE_DIR "/tests/reference/format_1", ".", fs::copy_options::recursive); }
};

TEST_F(FirstFormat, RunResumesToWhereItOnceEnded) {
  fs::copy("run", "whole", fs::copy_options::recursive);
  fs::remove("run/summary.txt");
  fs::remove_all("run/checkpoints/step-00000004");
  EXPECT_THAT(succeeds("--config experiment.yaml"), HasSubstr("at step 2,"));
  EXPECT_THAT(differing(saved(4, ""), saved(4, "", "whole"), "", 1e-4), IsEmpty());
}

TEST_F(FirstFormat, RunAndExportOpen) {
  const double loss = records("validate").rbegin()[1]["loss"];
  EXPECT_NEAR(evaluate("--run run")["loss"], loss, 1e-5);
  EXPECT_NEAR(evaluate("--run export --dataset data --set datasets.data.path=data.safetensors")["loss"], loss,
              1e-5);
  EXPECT_THAT(differing(read_weights_file("export/model.pt"), weights()), IsEmpty());
}

TEST_F(FirstFormat, TeacherStoreServesAllItsRows) {
  fs::copy(RETORT_SOURCE_DIR "/tests/reference/store_1", ".", fs::copy_options::recursive);
  EXPECT_EQ(computed_in_all(succeeds("--config stored.yaml --output stored")), 0);
  succeeds("--config stored.yaml --output live --set teacher_store=off");
  EXPECT_THAT(differing(weights("student", "stored"), weights("student", "live"), "", 1e-5), IsEmpty());
}

}  // namespace
}  // namespace retort::testing
