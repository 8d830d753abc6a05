#include "core/random.h"
#include "tests/support/expectations.h"

namespace retort::testing {
namespace {

std::string parsed(const std::string& text) { return one_line(parse_yaml(text, "a.yaml")); }

std::string refusal(const std::string& text) {
  return mistake_from([&] { parse_yaml(text, "a.yaml"); });
}

TEST(Yaml, ExpandsAliases) {
  EXPECT_EQ(parsed("a: &list [1, &two 2]\nb: *list\nc: *two"), "{a: [1, 2], b: [1, 2], c: 2}");
  EXPECT_THAT(refusal("a: &loop [*loop]"),
              HasSubstr("a.yaml:1:11: this alias refers to the value that contains"));
}

TEST(Yaml, OwnKeysWinOverMergedOnesAndEarlierOverLater) {
  EXPECT_EQ(parsed("- &a {x: 1, y: 1}\n- &b {y: 2, z: 2}\n- {<<: [*a, *b], x: 3}"),
            "[{x: 1, y: 1}, {y: 2, z: 2}, {x: 3, y: 1, z: 2}]");
  EXPECT_THAT(refusal("<<: 3"), HasSubstr("'<<' merges maps, not '3'"));
}

TEST(Yaml, RefusesWhatWouldBeLostOrRun) {
  EXPECT_EQ(refusal("a:\n  lr: 1\n  b: 2\n  lr: 3"),
            "a.yaml:4:3: the key 'lr' is repeated; it is also on line 2");
  EXPECT_THAT(refusal("a: 1\n---\nb: 2"), HasSubstr("a.yaml:3:1: a second YAML document"));
  EXPECT_THAT(refusal("[a]: 1"), HasSubstr("a key must be a name"));
  EXPECT_THAT(refusal("a: !import_call {key: b}"), HasSubstr("'!import_call' is not supported"));
  EXPECT_THAT(refusal("a: !!python/name:len ''"), HasSubstr("runs no code"));
}

TEST(Yaml, ReadsFilesAsEditorsSaveThem) {
  for (const char* text :
       {"\uFEFFa:\n  b: 1\nc: x y\n", "a:\r\n  b: 1\r\nc: 'x y'\r\n", "# c\ra:\r  b: 1\rc: x y\r",
        "a:  \n  b:\t1\t# c\n  \nc: x y  ", "---\na: {b: 1,}\nc: x y\n...\n",
        "# \u201Ccaf\xe9\u00A0\na: {b: 1}\nc: x y\n---\n", "a: {b: 1}\nc: >-\n  x\n  y"}) {
    EXPECT_EQ(parsed(text), "{a: {b: 1}, c: x y}") << text;
  }
}

TEST(Yaml, NamesTheCauseOfASlip) {
  const std::map<std::string, std::string> causes{
      {"a: 1\nb: \"runs\nc: 2\n", "a.yaml:2:1: invalid YAML: a quote that opens after this is never closed"},
      {"a: 'runs\r\nb: 2\r\n  ", "a.yaml:1:1: invalid YAML: a quote"},
      {"a:\n\tb: 1\n\tc: 2\n", "line 2 is indented with a tab"},
      {"a:\n  b: 1\n\tc: 2\n", "line 3 is indented with a tab"},
      {"a: \u201Cruns\u201D\n", "a.yaml:1:4: '\u201Cruns\u201D' has typographic quotes"},
      {"a:\u00A01\n\nb: 2\n", "no-break space"},
      {"a:\n\u00A0\u00A0b: 2\n", "no-break space"},
      {"a: 1\u200B\n", "invisible character"},
      {"```yaml\na: 1\n```\n", "line 1 is a Markdown code fence"},
      {{"\xff\xfe"
        "a\0:\0",
        6},
       "UTF-16"},
      {"{a: 1},\n", "a.yaml:1:7: invalid YAML: a stray comma"},
      {"a: [1, 2\nb: 3\n", "']' or '}' is missing"},
      {"a: {path: ${DATA}/x}\n", "put text with ${...} in quotes"},
      {"skip: *.fc\n", "starts with '*' in quotes"},
      {"a: \"C:\\data\"\n", "single quotes"},
      {"a: 1\n b: 2\n", "check the indentation"}};
  for (const auto& [text, cause] : causes) {
    EXPECT_THAT(refusal(text), HasSubstr(cause)) << text;
  }
}

TEST(Yaml, BoundsDepthAndExpansion) {
  EXPECT_THAT(refusal(std::string(1000, '[') + std::string(1000, ']')), HasSubstr("deeper than 64"));
  std::string doubling = "a0: &a0 [x]\n";
  std::string deepening = doubling;
  std::string anchors;
  for (int level = 1; level < 100; ++level) {
    doubling += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
    deepening += fmt::format("a{0}: &a{0} [*a{1}]\n", level, level - 1);
    anchors += level <= 60 ? fmt::format("&a{} [", level) : "";
  }
  EXPECT_THAT(refusal(doubling), HasSubstr("expands to more than"));
  EXPECT_THAT(refusal(deepening), HasSubstr("deeper than 64"));
  const auto repeated = [](const char* item) {
    return fmt::to_string(fmt::join(std::vector(5000, item), ","));
  };
  EXPECT_THAT(refusal(anchors + repeated("x") + std::string(60, ']')), HasSubstr("expands to more than"));
  EXPECT_THAT(refusal("[&a " + std::string(10'000, 'x') + "," + repeated("*a") + "]"),
              HasSubstr("expands to more than"));
}

std::string awkward_text(RandomStream& random) {
  static const std::vector<std::string> kPieces{
      "null", "Null", "~",  "on", "1e3", "a: b",   "a",      "0",      "---",   "...", " ",
      "\n",   "\r",   "\t", ":",  "-",   "?",      "#",      ",",      "[",     "]",   "{",
      "}",    "&",    "*",  "!",  "|",   ">",      "'",      "\"",     "\\",    "%",   "@",
      "`",    "=",    "\1", "é",  "語",  "\u00A0", "\u0085", "\u201C", "\uFEFF"};
  std::string text;
  for (int64_t count = random.below(4); count > 0; --count) {
    text += kPieces[random.below(std::ssize(kPieces))];
  }
  return text;
}

ConfigNode random_tree(RandomStream& random, int depth) {
  const int64_t choice = depth == 0 ? 0 : random.below(depth < 3 ? 8 : 4) + (depth < 3 ? 0 : 4);
  if (choice >= 3) {
    return choice == 7 ? ConfigNode{} : ConfigNode::scalar(awkward_text(random));
  }
  ConfigNode node = choice < 2 ? ConfigNode::map() : ConfigNode::list();
  for (int64_t count = random.below(5); count > 0; --count) {
    ConfigNode child = random_tree(random, depth + 1);
    node.is_map() ? node.set(awkward_text(random), child) : node.children.emplace_back(child);
  }
  return node;
}

bool identical(const ConfigNode& left, const ConfigNode& right) {
  return left.kind == right.kind && left.key == right.key && left.text == right.text &&
         std::ranges::equal(left.children, right.children, identical);
}

TEST(Yaml, WhatIsWrittenReadsBackTheSame) {
  RandomStream random(RandomKey(0));
  for (int round = 0; round < 2000; ++round) {
    const ConfigNode tree = random_tree(random, 0);
    for (const std::string& text : {to_yaml(tree), one_line(tree)}) {
      ASSERT_EQ(refusal(text), "no mistake") << text;
      ASSERT_TRUE(identical(parse_yaml(text, ""), tree)) << text;
    }
  }
}

TEST(Yaml, IsWrittenForPeople) {
  const std::string text = "a:\n  b: {lr: 1e-3, path: hf://x/y}\n  c: [\"null\", \"~\", on, \"a: b\"]\n";
  EXPECT_EQ(to_yaml(parse_yaml(text, "")), text);
}

}  // namespace
}  // namespace retort::testing
