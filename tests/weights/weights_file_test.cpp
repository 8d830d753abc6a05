#include "tests/weights/fixtures.h"
#include "weights/safetensors.h"
#include "weights/weights_file.h"
#include "weights/zip_archive.h"

namespace retort::testing {
namespace {

NamedTensors reference_model() { return read_safetensors(reference_weights("model.safetensors")); }

std::string mistake_reading(const fs::path& path) {
  return mistake_from([&] { read_weights_file(path); });
}

std::string mistake_reading_bytes(std::string_view bytes) {
  return mistake_reading(Scratch().write("file", bytes));
}

std::string safetensors_with(const std::string& header, size_t data_size) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + header +
         std::string(data_size, '\0');
}

TEST(Safetensors, ReadsWhatPythonWrote) {
  const NamedTensors tensors = read_safetensors(reference_weights("awkward.safetensors"));
  EXPECT_TRUE(is_close(tensors.at("transposed"), at::arange(12.0).view({3, 4}).t(), 0));
  EXPECT_TRUE(at::equal(tensors.at("bfloat16"), at::tensor({0, 1, 100}).to(at::kBFloat16)));
  EXPECT_EQ(tensors.at("scalar").dim(), 0);
  EXPECT_THAT(tensors.at("empty").sizes(), ElementsAre(0, 3));
}

TEST(Safetensors, TensorsOutliveTheFileAndNeverChangeIt) {
  const Scratch scratch;
  write_safetensors(scratch / "file", {{"a", at::ones(3)}});
  const at::Tensor changed = read_safetensors(scratch / "file").at("a").add_(1);
  const at::Tensor original = read_safetensors(scratch / "file").at("a");
  write_safetensors(scratch / "file", {});
  EXPECT_EQ(changed.sum().item<int>(), 6);
  EXPECT_EQ(original.sum().item<int>(), 3);
}

TEST(Safetensors, EncodingGivesTheBytesOfTheFile) {
  const Scratch scratch;
  write_safetensors(scratch / "file", reference_model());
  EXPECT_EQ(encode_safetensors(reference_model()), read_file(scratch / "file"));
}

TEST(Safetensors, ChecksWhatTheHeaderClaims) {
  const auto with = [](const std::string& type, const std::string& shape, const std::string& range) {
    return mistake_reading_bytes(safetensors_with(
        fmt::format(R"({{"a":{{"dtype":"{}","shape":[{}],"data_offsets":[{}]}}}})", type, shape, range), 8));
  };
  EXPECT_EQ(with("F32", "2", "0,8"), "no mistake");
  EXPECT_THAT(with("F32", "1", "0,8"), HasSubstr("does not match its size"));
  EXPECT_THAT(with("F32", "1", "0,4"), HasSubstr("belong to no tensor"));
  EXPECT_THAT(with("F32", "1", "4,8"), HasSubstr("out of place"));
  EXPECT_THAT(with("F32", "1000000000000", "0,4000000000000"), HasSubstr("truncated"));
  EXPECT_THAT(with("F32", "4294967296,4294967296", "0,8"), HasSubstr("impossible shape"));
  EXPECT_THAT(with("F32", "-2", "0,8"), HasSubstr("no valid 'shape'"));
  EXPECT_THAT(with("F32", "[[[2]]]", "0,8"), HasSubstr("nested too deeply"));
  EXPECT_THAT(with("F4", "2", "0,8"), HasSubstr("'F4', which is not supported"));
}

TEST(TorchFile, FindsTheStateDictInFilesAsPeopleSaveThem) {
  for (const char* name : {"bare.pt", "compiled.pt", "checkpoint.pt", "checkpoint_legacy.pt",
                           "checkpoint_protocol3.pt", "checkpoint_protocol4.pt", "checkpoint_protocol5.pt"}) {
    EXPECT_TRUE(have_same_bits(read_weights_file(reference_weights(name)), reference_model())) << name;
  }
  EXPECT_FALSE(fs::exists("made-by-a-pickle"));
}

TEST(TorchFile, ReadsHalfPrecisionFromCudaUnderDataParallel) {
  NamedTensors expected = reference_model();
  for (auto& [name, tensor] : expected) {
    tensor = tensor.to(at::kHalf);
  }
  const fs::path file = reference_weights("cuda_parallel_half.pt");
  EXPECT_TRUE(have_same_bits(read_weights_file(file), expected));
  EXPECT_TRUE(have_same_bits(read_weights_file(file, "module"), expected));
}

TEST(TorchFile, ReadsEveryTypeAndView) {
  for (const char* name : {"awkward.pt", "awkward_legacy.pt"}) {
    const NamedTensors tensors = read_weights_file(reference_weights(name));
    EXPECT_TRUE(have_same_bits(tensors, read_safetensors(reference_weights("awkward.safetensors")))) << name;
    EXPECT_EQ(tensors.at("tied").data_ptr(), tensors.at("grid").data_ptr());
  }
}

TEST(TorchFile, PrefixChoosesAmongStateDictsOrWithinOne) {
  const fs::path joint = reference_weights("joint.pt");
  EXPECT_THAT(mistake_reading(joint),
              AllOf(HasSubstr("several state dicts: student, teacher"), HasSubstr("`prefix")));
  EXPECT_TRUE(have_same_bits(read_weights_file(joint, "student"), reference_model()));
  for (const char* prefix : {"fc", "model.fc"}) {
    EXPECT_THAT(names_of(read_weights_file(reference_weights("checkpoint.pt"), prefix)),
                ElementsAre("bias", "weight"));
  }
}

TEST(TorchFile, BoundsNestingAndExpansion) {
  const std::string legacy = read_file(reference_weights("checkpoint_legacy.pt"));
  const auto saving = [&](const std::string& instructions) {
    return mistake_reading_bytes(legacy.substr(0, legacy.find('.') + 1) + "N.N." + instructions + ".].");
  };
  EXPECT_THAT(saving("N" + std::string(100'000, '\x85')), HasSubstr("nested more than 32"));
  std::string doubling = "N";
  for (int level = 0; level < 31; ++level) {
    doubling += "q\1h\1\x86";
  }
  EXPECT_THAT(saving(doubling), HasSubstr("too many objects"));

  // A tensor of 2^30 by 2^10 bytes, all one element.
  std::string huge =
      legacy.substr(0, legacy.find('.') + 1) +
      "N.N.}U\1actorch._utils\n_rebuild_tensor_v2\n((U\7storagectorch\nByteStorage\nU\1kNK\1tQK@(J@@@\x3f"
      "M@\4t(K@K@ttRs.]U\1ka.\1@@@@@@@x";
  std::replace(huge.begin() + static_cast<ptrdiff_t>(huge.find("N.N.")), huge.end(), '@', '\0');
  EXPECT_THAT(mistake_reading_bytes(huge), HasSubstr("far more data"));
}

TEST(WeightsFile, NamesTheFileAndWhatItIsInstead) {
  const std::map<std::string, std::string> causes{{"module.pt", "whole pickled module"},
                                                  {"nested_module.pt", "whole pickled module"},
                                                  {"scripted.pt", "TorchScript archive"},
                                                  {"sparse.pt", "'weight' is sparse"},
                                                  {"tensor.pt", "single tensor"},
                                                  {"plain.pkl", "pickle that torch.save did not write"},
                                                  {"small.zip", "zip archive that torch.save did not write"},
                                                  {"absent.pt", "does not exist"}};
  for (const auto& [name, cause] : causes) {
    EXPECT_THAT(mistake_reading(reference_weights(name)), AllOf(HasSubstr(name), HasSubstr(cause)));
  }
  EXPECT_THAT(mistake_reading_bytes(""), HasSubstr("file': it is empty"));
  EXPECT_THAT(mistake_reading_bytes("version https://git-lfs.github.com/spec/v1\n"),
              HasSubstr("Git LFS pointer"));
  EXPECT_THAT(mistake_reading_bytes("\n<!DOCTYPE html>"), HasSubstr("HTML"));
  EXPECT_THAT(mistake_reading_bytes(R"({"hidden_size": 8})"), HasSubstr("not an index of shards"));
  EXPECT_THAT(mistake_reading(Scratch().path()), HasSubstr("holds no weights"));
}

TEST(WeightsFile, NoticesTruncationAnywhere) {
  for (const char* name : {"model.safetensors", "bare.pt", "checkpoint_legacy.pt"}) {
    const std::string whole = read_file(reference_weights(name));
    for (size_t cut = 1; cut < whole.size(); cut += 47) {
      EXPECT_THAT(mistake_reading_bytes(whole.substr(0, whole.size() - cut)), HasSubstr("truncated"))
          << name << cut;
    }
  }
}

TEST(WeightsFile, RoundTripsThroughBothFormats) {
  const Scratch scratch;
  const NamedTensors tensors = read_weights_file(reference_weights("awkward.pt"));
  for (const char* name : {"a.safetensors", "a.pt", "a.pth"}) {
    write_weights_file(scratch / name, tensors);
    EXPECT_TRUE(have_same_bits(read_weights_file(scratch / name), tensors)) << name;
  }
  EXPECT_THAT(mistake_from([&] { write_weights_file(scratch / "a.bin", tensors); }),
              HasSubstr(".safetensors"));
}

TEST(WeightsFile, ReadsAFolderOfShards) {
  const Scratch scratch;
  write_weights_file(scratch / "1.safetensors", {{"a", at::ones(1)}});
  write_weights_file(scratch / "2.pt", {{"b", at::zeros(2)}});
  const auto index = [&](const std::string& second) {
    scratch.write("model.safetensors.index.json",
                  R"({"weight_map": {"a": "1.safetensors", "b": ")" + second + "\"}}");
    return scratch.path();
  };
  EXPECT_TRUE(have_same_bits(read_weights_file(index("2.pt")), {{"a", at::ones(1)}, {"b", at::zeros(2)}}));
  EXPECT_THAT(mistake_reading(index("1.safetensors")), HasSubstr("no such tensor"));
  EXPECT_THAT(mistake_reading(index("3.pt")), HasSubstr("3.pt' does not exist"));
  EXPECT_THAT(mistake_reading(index("../2.pt")), HasSubstr("not a file in the same folder"));
  EXPECT_THAT(mistake_reading(index("model.safetensors.index.json")), HasSubstr("not a safetensors file"));
}

TEST(ZipArchive, ReadsStoredAndDeflatedEntries) {
  for (const char* name : {"small.zip", "zip64.zip"}) {
    const ZipArchive archive(reference_weights(name));
    EXPECT_THAT(archive.names(), ElementsAre("deflated", "empty", "stored"));
    EXPECT_EQ(archive.view("stored").view, "plain text");
    EXPECT_EQ(archive.view("empty").view, "");
    EXPECT_TRUE(archive.view("deflated").view ==
                fmt::format("{}", fmt::join(std::vector<std::string>(400'000, "abc"), "")));
    EXPECT_THAT(mistake_from([&] { archive.view("store"); }), HasSubstr("did you mean 'stored'"));
  }
}

TEST(ZipArchive, NoticesAChangedByte) {
  std::string bytes = read_file(reference_weights("small.zip"));
  bytes[bytes.find("plain text")] = 'P';
  const Scratch scratch;
  EXPECT_THAT(mistake_from([&] { ZipArchive(scratch.write("a.zip", bytes)).view("stored"); }),
              AllOf(HasSubstr("a.zip"), HasSubstr("checksum")));
}

}  // namespace
}  // namespace retort::testing
