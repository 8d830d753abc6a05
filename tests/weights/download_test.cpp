#include <thread>

#include "tests/support/http_server.h"
#include "tests/weights/fixtures.h"
#include "weights/download.h"
#include "weights/hub_cache.h"
#include "weights/safetensors.h"
#include "weights/weights_source.h"

namespace retort::testing {
namespace {

// From the standard's test vectors.
constexpr const char* kSha256OfAbc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

class Download : public ::testing::Test {
 protected:
  void SetUp() override {
    if (mistake_from([&] { sha256_of(scratch.write("probe", "")); }).contains("libcurl")) {
      GTEST_SKIP() << "this build has no downloads";
    }
  }

  Scratch scratch;
  HttpServer server;
  fs::path file = scratch / "cache/file";
  ScopedVariable cache{"RETORT_CACHE", scratch / "cache"};
  NamedTensors weights{{"a", at::ones(2)}};
};

TEST_F(Download, FollowsRedirectsAndFetchesOnce) {
  const std::string url = server.serve("/old", {"moved", 302, {{"Location", server.serve("/new", {"abc"})}}});
  download(url, file, kSha256OfAbc);
  download(url, file, kSha256OfAbc);
  EXPECT_EQ(read_file(file), "abc");
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(Download, KeepsNothingOfABadTransfer) {
  EXPECT_THAT(mistake_from([&] { download(server.url("/absent"), file); }),
              HasSubstr("/absent: the server answered 404"));
  EXPECT_THAT(mistake_from([&] { download(server.serve("/a", {"abc"}), file, std::string(64, '0')); }),
              HasSubstr(kSha256OfAbc));
  EXPECT_THROW(download(server.serve("/short", {.body = "abc", .cut_after = 2}), file), Unreachable);
  EXPECT_THROW(download(server.serve("/loop", {"", 302, {{"Location", "/loop"}}}), file), Unreachable);
  const std::string local = "file://" + scratch.write("private", "abc").string();
  EXPECT_THROW(download(server.serve("/local", {"", 302, {{"Location", local}}}), file), Unreachable);
  const std::string stalling = server.serve("/stall", {.body = "abc", .cut_after = 0, .stalls = true});
  EXPECT_THROW(download({.url = stalling, .stall_seconds = 1}, file, "", scratch / "lock"), Unreachable);
  for (const auto& entry : fs::directory_iterator(file.parent_path())) {
    EXPECT_EQ(entry.path().extension(), ".lock");
  }
}

TEST_F(Download, ReplacesADamagedCopy) {
  scratch.write("cache/file", "ab");
  download(server.serve("/a", {"abc"}), file, kSha256OfAbc);
  EXPECT_EQ(read_file(file), "abc");
}

TEST_F(Download, ManyAtOnceShareOneTransfer) {
  const std::string url = server.serve("/large", {std::string(4'000'000, 'x')});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      download(url, file);
      EXPECT_EQ(fs::file_size(file), 4'000'000);
    });
  }
  threads.clear();
  EXPECT_EQ(server.requests().size(), 1);
}

TEST_F(Download, WeightsFromAUrlAreCachedUnlessTheyAreNoWeights) {
  const auto source = from_yaml<WeightsSource>(server.serve("/model.pt", {"<html>Sign in</html>"}));
  EXPECT_THAT(mistake_from([&] { source.read(); }), AllOf(HasSubstr(source.path), HasSubstr("HTML")));
  server.serve("/model.pt", {encode_safetensors(weights)});
  source.read();
  EXPECT_TRUE(have_same_bits(source.read(), weights));
  EXPECT_EQ(server.requests().size(), 2);
}

TEST_F(Download, ALocalFileIsHeldToItsChecksumToo) {
  const std::string keys =
      fmt::format("{{path: {}, sha256: {}}}", scratch.write("local", "abd").string(), kSha256OfAbc);
  EXPECT_THAT(mistake_from([&] { from_yaml<WeightsSource>(keys).read(); }),
              HasSubstr("has the SHA-256 checksum"));
}

class Hub : public Download {
 protected:
  void publish(const std::string& name, HttpServer::Response response) {
    response.headers.insert({{"X-Repo-Commit", commit}, {"ETag", "W/\"tag-" + name + "\""}});
    for (const std::string& revision : {std::string("main"), commit}) {
      server.serve(fmt::format("/owner/name/resolve/{}/{}", revision, name), response);
    }
  }

  // As the hub serves large files: by a redirect to another server.
  void publish_large(const std::string& bytes, const std::string& sha256) {
    publish("model.safetensors",
            {"", 302, {{"Location", store.serve("/blob", {bytes})}, {"X-Linked-Etag", '"' + sha256 + '"'}}});
  }

  static NamedTensors read(const std::string& address = "hf://owner/name") {
    return from_yaml<WeightsSource>(address).read();
  }
  static std::string refusal(const std::string& address = "hf://owner/name") {
    return mistake_from([&] { read(address); });
  }

  HttpServer store;
  std::string commit = std::string(40, 'a');
  fs::path repository = scratch / "hf/hub/models--owner--name";
  std::array<ScopedVariable, 11> settings{{{"HF_ENDPOINT", server.url("/")},
                                           {"HF_HOME", scratch / "hf"},
                                           {"HF_HUB_CACHE", ""},
                                           {"HUGGINGFACE_HUB_CACHE", ""},
                                           {"HF_TOKEN", ""},
                                           {"HUGGING_FACE_HUB_TOKEN", ""},
                                           {"HF_TOKEN_PATH", ""},
                                           {"HF_HUB_OFFLINE", ""},
                                           {"HF_HUB_ETAG_TIMEOUT", ""},
                                           {"HF_HUB_DOWNLOAD_TIMEOUT", ""},
                                           {"TRANSFORMERS_OFFLINE", ""}}};
};

TEST_F(Hub, FillsTheUsualCache) {
  publish("model.safetensors", {encode_safetensors(weights)});
  EXPECT_TRUE(have_same_bits(read(), weights));
  EXPECT_EQ(read_file(repository / "refs/main"), commit);
  EXPECT_EQ(fs::read_symlink(repository / "snapshots" / commit / "model.safetensors"),
            "../../blobs/tag-model.safetensors");
  const size_t requests = server.requests().size();
  EXPECT_TRUE(have_same_bits(read("hf://owner/name@" + commit), weights));
  EXPECT_EQ(server.requests().size(), requests);
}

TEST_F(Hub, SendsTheTokenToTheHubAlone) {
  scratch.write("hf/token", "test-token\n");
  const std::string bytes = encode_safetensors(weights);
  publish_large(bytes, sha256_of(scratch.write("copy", bytes)));
  EXPECT_TRUE(have_same_bits(read(), weights));
  EXPECT_THAT(server.requests().back().text, HasSubstr("Authorization: Bearer test-token\r\n"));
  EXPECT_THAT(store.requests().at(0).text, Not(HasSubstr("test-token")));
}

TEST_F(Hub, HoldsALargeFileToItsChecksum) {
  publish_large(encode_safetensors(weights), kSha256OfAbc);
  EXPECT_THAT(refusal(), HasSubstr("checksum"));
}

TEST_F(Hub, FetchesShardsFromOneCommitOfARenamedRepository) {
  publish("model.safetensors.index.json", {R"({"weight_map": {"a": "part.safetensors"}})"});
  EXPECT_THAT(refusal(), HasSubstr("lacks the shard 'part.safetensors'"));
  server.serve("/owner/name/resolve/" + commit + "/part.safetensors", {"", 307, {{"Location", "/renamed"}}});
  server.serve("/renamed", {encode_safetensors(weights), 200, {{"ETag", "part"}}});
  EXPECT_TRUE(have_same_bits(read(), weights));
}

TEST_F(Hub, FollowsABranchAndFallsBackOnTheCache) {
  publish("pytorch_model.bin", {read_file(reference_weights("bare.pt"))});
  EXPECT_TRUE(read().contains("fc.weight"));
  commit = std::string(40, 'b');
  publish("model.safetensors", {encode_safetensors(weights)});
  EXPECT_TRUE(have_same_bits(read(), weights));
  publish("model.safetensors", {.status = 503});
  EXPECT_TRUE(have_same_bits(read(), weights));

  const ScopedVariable offline("HF_HUB_OFFLINE", "1");
  const size_t requests = server.requests().size();
  EXPECT_TRUE(have_same_bits(read(), weights));
  EXPECT_THAT(refusal("hf://owner/other"), HasSubstr("HF_HUB_OFFLINE is set"));
  EXPECT_EQ(server.requests().size(), requests);
}

TEST_F(Hub, TakesItsPatienceFromTheUsualVariables) {
  const ScopedVariable answer("HF_HUB_ETAG_TIMEOUT", "45");
  const ScopedVariable stall("HF_HUB_DOWNLOAD_TIMEOUT", "300");
  EXPECT_EQ(HubSettings::from_environment().seconds_to_answer, 45);
  EXPECT_EQ(HubSettings::from_environment().seconds_of_stall, 300);
}

TEST_F(Hub, SaysWhatIsWrong) {
  const ScopedVariable token("HF_TOKEN", "test-token");
  EXPECT_THAT(refusal(), HasSubstr("has no model.safetensors"));
  EXPECT_THAT(refusal("hf://owner/name/other.pt"), HasSubstr("has no other.pt"));
  EXPECT_THAT(refusal("hf://name"), HasSubstr("not of the form"));
  EXPECT_THAT(refusal("hf://owner/name@.."), HasSubstr("not of the form"));
  publish("model.safetensors", {"", 404, {{"X-Error-Code", "RevisionNotFound"}}});
  EXPECT_THAT(refusal(), HasSubstr("no revision 'main'"));
  publish("model.safetensors", {.status = 401});
  EXPECT_THAT(refusal(), AllOf(HasSubstr("private or gated"), Not(HasSubstr("test-token"))));
  publish("model.safetensors", {"abc", 200, {{"ETag", "../../outside"}}});
  EXPECT_THROW(read(), Unreachable);
}

}  // namespace
}  // namespace retort::testing
