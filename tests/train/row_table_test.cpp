#include <fstream>
#include <thread>

#include "tests/support/expectations.h"
#include "tests/support/scratch.h"
#include "train/store/row_table.h"
#include "train/store/top_k.h"

namespace retort::testing {
namespace {

class Rows : public ::testing::Test {
 protected:
  static constexpr int64_t kWidth = 8;

  Rows() {
    folder.write("keys", "");
    folder.write("rows", "");
  }

  RowTable open(uint64_t identity = 1, int64_t max_bytes = 1 << 30) const {
    return {{file("keys"), file("rows"), file("keys")}, identity, kWidth, max_bytes};
  }
  fs::path file(const std::string& name) const { return folder.path() / name; }

  static std::string row(int number) { return fmt::format("{:08}", number); }
  static WideHash key(int number) { return hash_widely(std::to_string(number)); }
  static void add(RowTable& table, int first, int count) {
    for (int number = first; number < first + count; ++number) {
      table.add(std::vector<WideHash>{key(number)}, row(number));
    }
  }
  // Of the first `count`. A wrong row fails the test.
  static int found(const RowTable& table, int count) {
    int hits = 0;
    for (int number = 0; number < count; ++number) {
      const std::string_view stored = table.find(key(number));
      EXPECT_TRUE(stored.empty() || stored == row(number)) << number;
      hits += stored.empty() ? 0 : 1;
    }
    return hits;
  }

  Scratch folder;
};

TEST_F(Rows, WritersAtOnceLoseAndRepeatNothing) {
  {
    std::vector<std::jthread> writers;
    for (const int first : {0, 500, 1000, 0}) {
      writers.emplace_back([&, first] {
        RowTable table = open();
        add(table, first, 1000);
      });
    }
  }
  EXPECT_EQ(found(open(), 3000), 2000);
  EXPECT_EQ(fs::file_size(file("keys")), 2000 * 16);
}

TEST_F(Rows, AFileCutAnywhereKeepsItsWholeRowsAndTakesMore) {
  for (const char* name : {"keys", "rows"}) {
    for (int size = 0; size < 48; ++size) {
      RowTable table = open();
      add(table, 0, 3);
      fs::resize_file(file(name), size);
      table.refresh();
      EXPECT_EQ(found(table, 3), size / 16);
      add(table, 0, 3);
      EXPECT_EQ(found(open(), 3), 3) << name << size;
    }
  }
}

TEST_F(Rows, ADamagedByteCostsOnlyItsRowUntilThatIsAddedAgain) {
  for (const char* name : {"keys", "rows"}) {
    for (int place = 0; place < 48; ++place) {
      fs::resize_file(file("keys"), 0);
      RowTable first = open();
      add(first, 0, 3);
      std::string bytes = read_file(file(name));
      bytes[place] ^= 4;
      std::ofstream(file(name), std::ios::in) << bytes;
      RowTable table = open();
      EXPECT_EQ(found(table, 3), 2);
      add(table, 0, 3);
      EXPECT_EQ(found(open(), 3), 3) << name << place;
    }
  }
}

TEST_F(Rows, AnotherTablesFilesServeNothing) {
  RowTable table = open(1);
  add(table, 0, 10);
  EXPECT_EQ(found(open(2), 10), 0);
}

TEST_F(Rows, StopAtTheLimit) {
  RowTable table = open(1, 5 * 32 + 31);
  add(table, 0, 5);
  EXPECT_EQ(table.why_closed(), "");
  add(table, 5, 5);
  EXPECT_THAT(table.why_closed(), HasSubstr("max_gb"));
  EXPECT_EQ(found(table, 10), 5);
  EXPECT_EQ(fs::file_size(file("keys")) + fs::file_size(file("rows")), 5 * 32);
}

TEST(TopK, KeepsTheLargestProbabilitiesAndSpreadsTheRest) {
  const at::Tensor scores = at::tensor({0.1, 0.5, 0.06, 0.3, 0.04}).view({1, 5}).log() + 7;
  EXPECT_TRUE(is_close(expand_top_k(keep_top_k(scores, 2), 5).softmax(1),
                       at::tensor({0.2F / 3, 0.5F, 0.2F / 3, 0.3F, 0.2F / 3}).view({1, 5})));
}

}  // namespace
}  // namespace retort::testing
