#include <caffe2/serialize/inline_container.h>

#include "core/version.h"
#include "tests/interop/fixture.h"
#include "weights/zip_archive.h"

namespace retort::testing {
namespace {

std::string with_package(const std::string& file) {
  return fmt::format(" --set models.teacher={{type:\taot_inductor,path:\t{}}} ", file);
}

// The packages are real ones, whose machine code ties them to a platform and to a LibTorch at least as new.
class AotInductor : public OwnModels {
 protected:
  void SetUp() override {
#ifndef __x86_64__
    GTEST_SKIP() << "the packages were compiled for x86-64";
#endif
    if (libtorch_version() < "2.14") {
      GTEST_SKIP() << "the packages were compiled by PyTorch 2.14";
    }
  }

  // Copies fixed.pt2 to changed.pt2, with other bytes for the entries whose names have this end.
  static void write_changed(const std::string& end, const std::string& bytes) {
    const ZipArchive original("fixed.pt2");
    caffe2::serialize::PyTorchStreamWriter changed("changed.pt2");
    for (const std::string& name : original.names()) {
      if (name.contains("/data/") || name.contains("/archive_")) {
        const std::string entry = name.ends_with(end) ? bytes : std::string(original.view(name).view);
        changed.writeRecord(name.substr(name.find('/') + 1), entry.data(), entry.size());
      }
    }
  }
};

// Batches of 2, 8 and 1 meet one package for exactly 12 samples, and one for 2 to 6.
TEST_F(AotInductor, TeachesAsPyTorchDoesAtAnyBatchSize) {
  for (const char* file : {"fixed.pt2", "dynamic.pt2"}) {
    expect_pythons_student(with_package(file));
    expect_pythons_student(with_package(file) + "--set optimize=false");
    expect_pythons_loss("--config exp.yaml --model teacher --set amp=bf16" + with_package(file), "teacher");
  }
}

TEST_F(AotInductor, IsStoredAlthoughItsFlopsAreUnknown) {
  for (const char* file : {"fixed.pt2", "dynamic.pt2"}) {
    EXPECT_THAT(succeeds("--overwrite" + with_package(file)),
                HasSubstr("epoch 2  store of teacher: 100.0% hits"));
  }
}

TEST_F(AotInductor, ExportsItsPackage) {
  succeeds(with_package("fixed.pt2"));
  const Ending ending = retort("export --run run --model teacher --to out");
  ASSERT_EQ(ending.status, 0) << ending.err;
  fs::remove("fixed.pt2");
  expect_pythons_loss("--run out", "teacher");
}

TEST_F(AotInductor, RefusesWhatItWasNotCompiledFor) {
  const std::string fixed = with_package("fixed.pt2");
  EXPECT_THAT(refused(fixed + "--set stages.distil.models.teacher.requires_grad=true"),
              HasSubstr("has no backward pass"));
  EXPECT_THAT(
      refused(fixed + "--set datasets.train.transforms=[{type:\tpad,padding:\t1}]"),
      HasSubstr("for float32 samples of shape [1, 8, 8], and gets float32 ones of shape [1, 10, 10]"));
  EXPECT_THAT(refused(with_package("traced.pt")), HasSubstr("use `type: torchscript`"));
  EXPECT_THAT(refused(with_package("exported.pt2")), HasSubstr("torch.export archive that was not compiled"));
  EXPECT_THAT(refused(with_package("base.yaml")), HasSubstr("is no AOTInductor package"));

  const std::vector<std::array<std::string, 3>> changes{
      {"metadata.json", R"({"AOTI_DEVICE_KEY": "cuda"})", "for the device 'cuda'"},
      {"metadata.json", R"({"AOTI_MACHINE": "aarch64"})", "for linux on aarch64"},
      {"metadata.json", "{", "description cannot be read"},
      {"archive_version", "1", "from a newer PyTorch"},
      {"wrapper.cpp", "", "does not say what input it takes"},
      {".so", "other code", "LibTorch cannot load the package"}};
  for (const auto& [end, bytes, cause] : changes) {
    write_changed(end, bytes);
    EXPECT_THAT(refused(with_package("changed.pt2")), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace retort::testing
