#include <ATen/ATen.h>

#include "core/dotted_names.h"
#include "core/log.h"
#include "core/table.h"
#include "core/text.h"
#include "tests/support/expectations.h"

namespace retort::testing {
namespace {

TEST(Mistake, KeepsItsFirstPlace) {
  const Mistake placed = Mistake("wrong", "a hint").at({"kd.yaml", 31, 7, "stages.distil"});
  EXPECT_STREQ(placed.what(), "kd.yaml:31:7: stages.distil: wrong\n  a hint");
  EXPECT_STREQ(placed.at({"other.yaml", 1, 1, ""}).what(), placed.what());
  EXPECT_STREQ(Mistake({"--set a=1", 0, 0, "a"}, "wrong").what(), "--set a=1: a: wrong");
}

TEST(Mistakes, AreShownTogetherAndOnceEach) {
  Mistakes mistakes;
  EXPECT_TRUE(mistakes.attempt({}, [] {}));
  EXPECT_NO_THROW(mistakes.raise());
  for (const int line : {1, 1, 2}) {
    EXPECT_FALSE(mistakes.attempt({"a.yaml", line, 1, ""}, [] { throw Mistake("wrong"); }));
  }
  EXPECT_EQ(mistake_from([&] { mistakes.raise(); }), "a.yaml:1:1: wrong\na.yaml:2:1: wrong");
}

TEST(Mistakes, TakeInTensorErrorsButNotFailures) {
  Mistakes mistakes;
  mistakes.attempt({"a.yaml", 1, 1, ""}, [] { at::ones(2).add(at::ones(3)); });
  EXPECT_THAT(mistake_from([&] { mistakes.raise(); }),
              AllOf(HasSubstr("a.yaml:1:1: The size of tensor"), Not(HasSubstr("frame #"))));
  EXPECT_THROW(mistakes.attempt({}, [] { throw Failure("the disk is full"); }), Failure);
}

TEST(Text, ANumberIsTheWholeText) {
  EXPECT_EQ(parse_number("1e-4"), 0.0001);
  EXPECT_EQ(parse_number("+.5"), 0.5);
  EXPECT_EQ(parse_number("-50_000"), -50000);
  for (const char* text :
       {"", "1e-4x", "1,5", " 1", "1 ", "0x10", "nan", "inf", "1e999", "_1", "+-1", "-", "5%"}) {
    EXPECT_EQ(parse_number(text), std::nullopt) << text;
  }
}

TEST(Text, AnIntegerIsNeverRounded) {
  EXPECT_EQ(parse_integer("1e5"), 100'000);
  EXPECT_EQ(parse_integer("010"), 10);
  EXPECT_EQ(parse_integer("9223372036854775807"), INT64_MAX);
  for (const char* text : {"1.5", "1e-1", "1e19", "9223372036854775808", "true"}) {
    EXPECT_EQ(parse_integer(text), std::nullopt) << text;
  }
}

TEST(Text, ASwitchHasSeveralSpellings) {
  EXPECT_EQ(parse_switch("True"), true);
  EXPECT_EQ(parse_switch("OFF"), false);
  EXPECT_EQ(parse_switch("1"), std::nullopt);
}

TEST(Text, SuggestsANearNameOrListsTheChoices) {
  EXPECT_EQ(suggest("Momentun", {"lr", "momentum"}), "did you mean 'momentum'?");
  EXPECT_EQ(suggest("nesterov", {"lr", "momentum"}), "choose from: lr, momentum.");
  EXPECT_EQ(suggest("lr", {}), "");
}

TEST(Text, FormatsCountsAndTimes) {
  EXPECT_EQ(format_count(999), "999");
  EXPECT_EQ(format_count(1'234'567), "1.23 M");
  EXPECT_EQ(format_count(999'999), "1 M");
  EXPECT_EQ(format_duration(59.6), "1:00");
  EXPECT_EQ(format_duration(3723), "1:02:03");
  EXPECT_EQ(progress_bar(0.5, 31), "[======      ]  50%  0:31 left");
  EXPECT_THAT(progress_bar(0, INFINITY), HasSubstr("-:-- left"));
}

TEST(Text, AlignsColumns) {
  EXPECT_EQ(format_table({{"name", "size", "note"}, {"fc", "7"}}, "lrl"), "name  size  note\nfc       7\n");
}

TEST(DottedNames, MatchWholeSegments) {
  EXPECT_TRUE(is_within("layer1.1.conv", "layer1.1"));
  EXPECT_TRUE(is_within("fc", "fc"));
  EXPECT_TRUE(is_within("fc", ""));
  EXPECT_FALSE(is_within("layer1.10", "layer1.1"));
  EXPECT_EQ(join_path("a", "b"), "a.b");
  EXPECT_EQ(join_path("", "b") + join_path("a", ""), "ba");
}

}  // namespace
}  // namespace retort::testing
