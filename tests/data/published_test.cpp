#include <zlib.h>

#include <cstdlib>

#include "data/sources/catalog.h"
#include "data/sources/mnist_dataset.h"
#include "tests/data/fixture.h"
#include "tests/support/http_server.h"
#include "weights/download.h"

namespace retort::testing {
namespace {

const fs::path kImages = "train-images-idx3-ubyte";
const fs::path kLabels = "train-labels-idx1-ubyte";
const std::string kArchive = "cifar-100-binary.tar.gz";

std::string idx(const std::vector<uint32_t>& shape, const std::string& values) {
  std::string file = {0, 0, 8, static_cast<char>(shape.size())};
  for (const uint32_t size : shape) {
    for (const uint32_t shift : {24, 16, 8, 0}) {
      file.push_back(static_cast<char>(size >> shift));
    }
  }
  return file + values;
}

void compress(const fs::path& path) {
  const std::string content = read_file(path);
  gzFile file = gzopen((path.string() + ".gz").c_str(), "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  fs::remove(path);
}

// The built-in datasets, with a local server for a publisher, and their folders all in the scratch one.
class Published : public DataTest {
 public:
  Published() {
    ::setenv("RETORT_CACHE", (scratch / "cache").c_str(), 1);
    fs::create_directory(root);
    registry().add<MnistDataset>("fashion_mnist", "", local(fashion_mnist_publication()));
    registry().add<MnistDataset>("mnist", "", local(mnist_publication()));
    registry().add<CifarDataset>("cifar10", "", local(cifar10_publication()), cifar10_layout());
    registry().add<CifarDataset>("cifar100", "", local(cifar100_publication()), cifar100_layout());
  }
  ~Published() override { ::unsetenv("RETORT_CACHE"); }

  Publication local(Publication publication) const {
    publication.url = server.url("/");
    publication.system_folder = scratch / "system";
    return publication;
  }

  // Two images of 2x3 pixels.
  void write_mnist(const fs::path& folder, char first_label = 9) const {
    scratch.write(folder / kImages, idx({2, 2, 3}, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, '\xff'}));
    scratch.write(folder / kLabels, idx({2}, {first_label, 4}));
  }

  std::shared_ptr<Dataset> load(const std::string& type, const std::string& split = "train") const {
    return load_dataset(fmt::format("{{type: {}, split: {}, root: '{}'}}", type, split, root.string()));
  }

  std::vector<int64_t> labels_of(const std::string& type, const std::string& split = "train") const {
    return values_of(whole(load(type, split)).at("labels"));
  }

  std::string mistake_with(const std::string& type, const fs::path& name, const std::string& content) const {
    scratch.write("root" / name, content);
    return mistake_from([&] { load(type); });
  }

  HttpServer server;
  fs::path root = scratch / "root";
  std::string archive = read_file(reference_file(kArchive));
};

TEST_F(Published, ReadsIdxFilesPlainOrGzipped) {
  write_mnist("root");
  const at::Tensor expected = at::tensor({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 255}).view({2, 1, 2, 3}) / 255;
  EXPECT_TRUE(is_close(whole(load("mnist")).at("inputs"), expected, 0));
  compress(root / kImages);
  EXPECT_TRUE(is_close(whole(load("mnist")).at("inputs"), expected, 0));
  EXPECT_THAT(labels_of("mnist"), ElementsAre(9, 4));
  EXPECT_EQ(load("mnist")->info().num_classes, 10);
}

TEST_F(Published, LooksInTheRootThenTheCacheThenTheSystem) {
  char label = 0;
  for (const char* folder : {"system", "cache/data/fashion_mnist", "root", "root/FashionMNIST/raw"}) {
    write_mnist(folder, ++label);
    EXPECT_EQ(labels_of("fashion_mnist")[0], label) << folder;
  }
  EXPECT_TRUE(server.requests().empty());
}

TEST_F(Published, RefusesAMisspeltRootEvenIfTheDataIsElsewhere) {
  write_mnist("system");
  root = scratch / "roots";
  EXPECT_THAT(mistake_from([&] { load("mnist"); }),
              AllOf(HasSubstr(": root: "), HasSubstr("did you mean 'root'")));
}

TEST_F(Published, NamesADamagedIdxFileAndTheCause) {
  const auto expect_mistake = [&](const fs::path& name, const std::string& content, const char* cause) {
    write_mnist("root");
    EXPECT_THAT(mistake_with("mnist", name, content), AllOf(HasSubstr(name.string()), HasSubstr(cause)));
  };
  expect_mistake(kImages, "", "cut short");
  expect_mistake(kImages, idx({2, 2, 3}, "short"), "cut short");
  expect_mistake(kImages, idx({4'000'000'000, 28, 28}, ""), "cut short");
  expect_mistake(kImages, idx({0, 28, 28}, ""), "no usable size");
  expect_mistake(kImages, "<html>Not found</html>", "not an idx file");
  expect_mistake(kLabels, idx({1}, {1, 2}), "longer than its header says");
  expect_mistake(kLabels, idx({3}, {1, 2, 3}), "has 3 labels");
  expect_mistake(kLabels, idx({2}, {1, 10}), "holds the label 10");
}

TEST_F(Published, ReadsUnpackedCifarFilesInOrder) {
  for (char file = 1; file <= 5; ++file) {
    scratch.write(fmt::format("root/cifar-10-batches-bin/data_batch_{:d}.bin", int{file}),
                  file + std::string(1024, '\xff') + std::string(2048, '\0'));
  }
  const Batch batch = whole(load("cifar10"));
  EXPECT_THAT(values_of(batch.at("labels")), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_TRUE(
      is_close(batch.at("inputs"), at::tensor({1.0F, 0.0F, 0.0F}).view({3, 1, 1}).expand({5, 3, 32, 32})));
  EXPECT_THAT(mistake_with("cifar10", "cifar-10-batches-bin/data_batch_3.bin", std::string(3000, '\0')),
              HasSubstr("data_batch_3.bin' is cut short"));
}

TEST_F(Published, ReadsEachSplitOfACifarArchive) {
  scratch.write("root/" + kArchive, archive);
  const auto train = load("cifar100");
  const at::Tensor bytes = (at::arange(3).view({3, 1}) + at::arange(3072)).remainder(251);
  EXPECT_TRUE(is_close(whole(train).at("inputs"), bytes.view({3, 3, 32, 32}) / 255, 0));
  EXPECT_THAT(labels_of("cifar100"), ElementsAre(97, 98, 99));
  EXPECT_THAT(labels_of("cifar100", "test"), ElementsAre(40, 41));
  EXPECT_EQ(train->info().num_classes, 100);
}

TEST_F(Published, NamesADamagedArchiveAndTheCause) {
  std::string wrong_checksum = archive;
  wrong_checksum[archive.size() - 6] ^= 1;
  EXPECT_THAT(mistake_with("cifar100", kArchive, wrong_checksum),
              AllOf(HasSubstr(kArchive), HasSubstr("damaged")));
  EXPECT_THAT(mistake_with("cifar100", kArchive, archive.substr(0, archive.size() / 2)),
              HasSubstr("cut short"));
  EXPECT_THAT(mistake_with("cifar100", kArchive, archive.substr(0, archive.size() - 3)),
              HasSubstr("cut short"));
  EXPECT_THAT(mistake_with("cifar100", kArchive, std::string(600, 'x')), HasSubstr("not a tar archive"));
  EXPECT_THAT(mistake_with("cifar10", "cifar-10-binary.tar.gz", archive),
              HasSubstr("holds no data_batch_1.bin"));
}

class Downloading : public Published {
 public:
  void SetUp() override {
    const std::string url = server.serve("/probe", {});
    if (mistake_from([&] { download(url, scratch / "probe"); }) != "no mistake") {
      GTEST_SKIP() << "this build cannot download";
    }
    server.serve("/" + kArchive, {.body = archive});
  }

  void trust_the_small_archive() const {
    Publication publication = local(cifar100_publication());
    publication.checksums[kArchive] = sha256_of(reference_file(kArchive));
    registry().add<CifarDataset>("cifar100", "", publication, cifar100_layout());
  }
};

TEST_F(Downloading, FetchesTheBinaryVersionOnceIntoARootThatHasThePythonOne) {
  trust_the_small_archive();
  scratch.write("root/cifar-100-python/train", "a pickle");
  const size_t earlier_requests = server.requests().size();
  EXPECT_THAT(labels_of("cifar100"), ElementsAre(97, 98, 99));
  EXPECT_THAT(labels_of("cifar100", "test"), ElementsAre(40, 41));
  EXPECT_EQ(server.requests().size(), earlier_requests + 1);
  EXPECT_TRUE(fs::exists(root / "cifar-100-binary" / kArchive));
}

TEST_F(Downloading, FetchesIntoTheCacheWithoutARoot) {
  trust_the_small_archive();
  EXPECT_EQ(load_dataset("{type: cifar100, split: test}")->info().size, 2);
  EXPECT_TRUE(fs::exists(scratch / "cache/data/cifar100/cifar-100-binary" / kArchive));
}

TEST_F(Downloading, SaysWhereToPutTheFilesWhenThePublisherIsDown) {
  server.serve("/" + kArchive, {.status = 503});
  EXPECT_THAT([&] { load("cifar100"); },
              ::testing::ThrowsMessage<Failure>(HasSubstr("put " + kArchive + " into '" + root.string())));
}

TEST_F(Downloading, KeepsNothingThatFailsThePublishersChecksum) {
  EXPECT_THAT(mistake_from([&] { load("cifar100"); }), HasSubstr("checksum"));
  EXPECT_FALSE(fs::exists(root / "cifar-100-binary" / kArchive));
}

}  // namespace
}  // namespace retort::testing
