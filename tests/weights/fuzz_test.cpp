#include "core/random.h"
#include "tests/weights/fixtures.h"
#include "weights/safetensors.h"
#include "weights/weights_file.h"
#include "weights/zip_archive.h"

namespace retort::testing {
namespace {

std::string mutated(std::string bytes, RandomStream& random) {
  const auto place = [&] { return random.below(std::ssize(bytes)); };
  for (int64_t edits = 1 + random.below(3); edits > 0; --edits) {
    const int64_t at = place();
    switch (random.below(6)) {
      case 0:
        bytes[at] = static_cast<char>(random.below(256));
        break;
      case 1:
        bytes[at] = static_cast<char>(bytes[at] + random.below(9) - 4);
        break;
      case 2:
        bytes[at] = bytes[place()];
        break;
      case 3:
        bytes.replace(at, 4, "\xff\xff\xff\xff");
        break;
      case 4:
        bytes.insert(at, bytes.substr(place(), random.below(16)));
        break;
      default:
        bytes.erase(at, random.below(8));
    }
  }
  return bytes;
}

// Without checksums, changes reach the pickle inside an archive.
std::string without_zip_checksums(std::string bytes) {
  for (size_t at = bytes.find("PK\1\2"); at != std::string::npos; at = bytes.find("PK\1\2", at + 1)) {
    bytes.replace(at + 16, 4, 4, '\0');
  }
  return bytes;
}

void touch_every_byte(const fs::path& file) {
  if (file.extension() != ".zip") {
    encode_safetensors(read_weights_file(file));
    return;
  }
  const ZipArchive archive(file);
  for (const std::string& name : archive.names()) {
    archive.view(name);
  }
}

// With --gtest_shuffle --gtest_repeat=N, each round tries other changes.
TEST(Fuzz, AChangedFileIsReadOrRefusedByName) {
  const Scratch scratch;
  RandomStream random(
      RandomKey(GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 0));
  for (const char* name : {"awkward.safetensors", "awkward.pt", "awkward_legacy.pt", "checkpoint_legacy.pt",
                           "checkpoint_protocol4.pt", "checkpoint_protocol5.pt", "zip64.zip"}) {
    const std::string original = without_zip_checksums(read_file(reference_weights(name)));
    for (int round = 0; round < 300; ++round) {
      const fs::path file = scratch.write(name, mutated(original, random));
      ASSERT_THAT(mistake_from([&] { touch_every_byte(file); }),
                  ::testing::AnyOf("no mistake", HasSubstr(name)));
      fs::remove(file);
    }
  }
}

}  // namespace
}  // namespace retort::testing
