#include <fcntl.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "core/descriptor.h"
#include "core/log.h"
#include "tests/support/expectations.h"
#include "tests/support/scoped_variable.h"
#include "tests/support/scratch.h"

namespace retort::testing {
namespace {

using ::testing::ThrowsMessage;

// While it lives, writing past `bytes` fails, as on a full disk.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int) = std::signal(SIGXFSZ, SIG_IGN);
};

class Files : public ::testing::Test {
 protected:
  ptrdiff_t files_in_scratch() const { return std::distance(fs::directory_iterator(scratch.path()), {}); }

  Scratch scratch;
  fs::path file = scratch / "file";
};

TEST_F(Files, AnAtomicWriteReplacesTheFileAndLeavesNothingElse) {
  write_file_atomically(file, "a longer text");
  write_file_atomically(file, std::vector<std::string_view>{"ab", "", {"\0c", 2}});
  EXPECT_EQ(read_file(file), std::string("ab\0c", 4));
  EXPECT_EQ(files_in_scratch(), 1);
}

TEST_F(Files, AFailedWriteNamesTheFileAndKeepsTheOldOne) {
  write_file_atomically(file, "old");
  const auto overflow = [&] {
    const FileSizeLimit limit(100);
    write_file_atomically(file, std::string(1000, 'x'));
  };
  EXPECT_THAT(overflow,
              ThrowsMessage<Failure>(HasSubstr("cannot write '" + file.string() + "': File too large")));
  EXPECT_EQ(read_file(file), "old");
  EXPECT_EQ(files_in_scratch(), 1);
  EXPECT_THAT([&] { write_file_atomically(scratch / "absent/file", ""); },
              ThrowsMessage<Failure>(HasSubstr("absent/file': No such file")));
}

TEST_F(Files, RivalWritersNeverMixTheirContents) {
  std::vector<std::jthread> writers;
  for (const char letter : {'a', 'b', 'c'}) {
    writers.emplace_back([&, letter] {
      for (int round = 0; round < 10; ++round) {
        EXPECT_NO_THROW(write_file_atomically(file, std::string(50'000, letter)));
        const std::string content = read_file(file);
        EXPECT_EQ(std::ranges::count(content, content[0]), 50'000);
      }
    });
  }
}

TEST_F(Files, AppendingCreatesAndThenAdds) {
  append_to_file(file, "one\n");
  append_to_file(file, "two\n");
  EXPECT_EQ(read_file(file), "one\ntwo\n");
}

TEST_F(Files, ALockHasOneHolderUntilItIsClosed) {
  const Descriptor second(file, O_RDWR | O_CREAT);
  std::optional<Descriptor> first(std::in_place, file, O_RDWR);
  EXPECT_TRUE(first->lock(/*wait=*/false));
  EXPECT_FALSE(second.lock(/*wait=*/false));
  std::jthread waiter([&] { EXPECT_TRUE(second.lock(/*wait=*/true)); });
  first.reset();
  waiter.join();
  EXPECT_FALSE(Descriptor(file, O_RDWR).lock(/*wait=*/false));
}

TEST_F(Files, ReadingSaysWhatIsWrong) {
  const fs::path config = scratch.write("configs/kd.yaml", "12345");
  const auto refusal = [](const fs::path& path, size_t limit = 5) {
    return mistake_from([&] { read_file(path, limit); });
  };
  EXPECT_EQ(refusal(config), "no mistake");
  EXPECT_THAT(refusal(config, 4), HasSubstr("larger than the limit of 4 bytes"));
  EXPECT_THAT(refusal(scratch / "configs"), HasSubstr("is a folder"));
  EXPECT_THAT(refusal(scratch / "configs/kd.yml"), HasSubstr("did you mean 'kd.yaml'?"));
  EXPECT_THAT(refusal(scratch / "config/kd.yaml"), HasSubstr("did you mean 'configs'?"));
}

TEST_F(Files, TheLogFileGetsEarlierLinesToo) {
  log_quietly("before");
  log_to_file(file);
  log_quietly("after {braces}");
  EXPECT_THAT(read_file(file), ::testing::ContainsRegex("before\n.*after \\{braces\\}\n"));
}

TEST(Paths, ExpandHomeAndVariables) {
  const ScopedVariable home("HOME", "/home/me");
  const ScopedVariable data("DATA", "/data");
  const ScopedVariable empty("EMPTY", "");
  EXPECT_EQ(expand_path("~/a${DATA}/b${DATA}"), "/home/me/a/data/b/data");
  EXPECT_EQ(expand_path("~backup/$DATA/~"), "~backup/$DATA/~");
  EXPECT_THAT(mistake_from([] { expand_path("${EMPTY}/runs"); }), HasSubstr("EMPTY is not set"));
  EXPECT_THAT(mistake_from([] { expand_path("${DATA/runs"); }), HasSubstr("no closing"));
}

TEST(Paths, TheCacheFollowsTheMostSpecificVariable) {
  const ScopedVariable home("HOME", "/home/me");
  const auto cache_with = [](const char* own, const char* shared) {
    const ScopedVariable first("RETORT_CACHE", own);
    const ScopedVariable second("XDG_CACHE_HOME", shared);
    return cache_directory();
  };
  EXPECT_EQ(cache_with("/own", "/shared"), "/own");
  EXPECT_EQ(cache_with("", "/shared"), "/shared/retort");
  EXPECT_EQ(cache_with("", ""), "/home/me/.cache/retort");
}

}  // namespace
}  // namespace retort::testing
