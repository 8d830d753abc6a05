#include "config/differences.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace retort::testing {
namespace {

using Overrides = std::vector<std::string>;

class Document : public ::testing::Test {
 protected:
  ConfigNode load(const std::string& base, const std::string& text, const Overrides& overrides = {}) {
    scratch.write("base.yaml", base);
    return load_config(scratch.write("kd.yaml", "extends: base.yaml\n" + text), overrides);
  }
  std::string merged(const std::string& base, const std::string& text, const Overrides& overrides = {}) {
    return one_line(load(base, text, overrides));
  }
  std::string refusal(const std::string& base, const std::string& text, const Overrides& overrides = {}) {
    return mistake_from([&] { load(base, text, overrides); });
  }

  Scratch scratch;
  std::string stages = "stages: [{name: hint, epochs: 1}, {name: distil, epochs: 2, steps: 3}]";
};

TEST_F(Document, MapsMergeAndListsAreReplaced) {
  EXPECT_EQ(merged("a: {x: 1, y: [1, 2]}\nb: 1", "a: {y: [3], z: 4}"), "{a: {x: 1, y: [3], z: 4}, b: 1}");
}

TEST_F(Document, EachBaseIsFoundBesideItsFile) {
  scratch.write("shared/first.yaml", "extends: second.yaml\na: 1");
  scratch.write("shared/second.yaml", "a: 2\nb: 2\nc: 2");
  EXPECT_EQ(merged("extends: shared/first.yaml", "b: 0"), "{a: 1, b: 0, c: 2}");
}

TEST_F(Document, ABadBaseIsAMistakeWhereItIsNamed) {
  EXPECT_THAT(refusal("extends: ./kd.yaml", ""),
              HasSubstr("base.yaml:1:1: 'extends' goes round in a circle"));
  EXPECT_THAT(refusal("a: 1\nextends: kd.yml", ""),
              AllOf(HasSubstr("base.yaml:2:1"), HasSubstr("mean 'kd.yaml'")));
  EXPECT_THAT(refusal("extends: [a, b]", ""), HasSubstr("names one file"));
  EXPECT_THAT(refusal("# nothing", ""), HasSubstr("base.yaml:1:1: the config is empty"));
  EXPECT_THAT(refusal("- a", ""), HasSubstr("a config is a map"));
  EXPECT_THAT(refusal(std::string(kConfigByteLimit + 1, '#'), ""), HasSubstr("larger than the limit"));
}

TEST_F(Document, StagesMergeByName) {
  EXPECT_EQ(merged(stages, "stages: [{name: tune}, {name: distil, epochs: 5, steps: null}]"),
            "{stages: [{name: hint, epochs: 1}, {name: distil, epochs: 5}, {name: tune}]}");
  EXPECT_EQ(merged(stages, "stages: {distil: null}"), "{stages: [{name: hint, epochs: 1}]}");
  EXPECT_THAT(refusal(stages, "stages: [{epochs: 5}]"), HasSubstr("kd.yaml:2:10: this stage needs a 'name'"));
}

TEST_F(Document, AChangedTypeReplacesTheComponent) {
  const std::string base = "a: {type: sgd, lr: 1, momentum: 2}";
  EXPECT_EQ(merged(base, "a: {type: sgd, lr: 3}"), "{a: {type: sgd, lr: 3, momentum: 2}}");
  EXPECT_EQ(merged(base, "a: {type: adam, lr: 3}"), "{a: {type: adam, lr: 3}}");
  EXPECT_EQ(merged(base, "", {"a.lr=3", "a.type=adam"}), "{a: {lr: 3, type: adam}}");
  EXPECT_EQ(merged(base, "", {"a.type=adam", "a.momentum=null"}), "{a: {type: adam}}");
}

TEST_F(Document, NullDeletesAndStaysIfThereIsNothingToDelete) {
  EXPECT_EQ(merged("a: {x: 1, y: 2}\nb: 1", "a: {x: null}", {"b=~", "c=null"}), "{a: {y: 2}, c: ~}");
}

TEST_F(Document, AnOverrideChangesOneUseOfAnAnchor) {
  EXPECT_EQ(merged("x-shared: &shared {n: 1}\na: *shared\nb: *shared", "", {"a.n=2"}),
            "{a: {n: 2}, b: {n: 1}}");
}

TEST_F(Document, OverridesReachItemsByNameOrIndex) {
  EXPECT_EQ(
      merged(stages, "list: [a, {n: 1}]", {"stages.hint=null", "stages.distil.steps=[1, 2]", "list.1.n=a=b"}),
      "{stages: [{name: distil, epochs: 2, steps: [1, 2]}], list: [a, {n: a=b}]}");
  EXPECT_EQ(merged("a: 0", "", {"a=1", "a=2"}), "{a: 2}");
  EXPECT_THAT(refusal(stages, "", {"stages.distill.epochs=1"}),
              AllOf(HasSubstr("--set stages.distill.epochs=1: "), HasSubstr("did you mean 'distil'")));
}

TEST_F(Document, AMalformedOverrideIsAMistake) {
  for (const char* text : {"a", "a=", "=1", "a..b=1"}) {
    EXPECT_THAT(refusal("a: 1", "", {text}), HasSubstr("looks like a.b=value")) << text;
  }
  EXPECT_THAT(refusal("a: 1", "", {"a=#2"}), HasSubstr("reads this value as nothing"));
  EXPECT_THAT(refusal("a: 1", "", {"a=1", "a.b=2"}), HasSubstr("another --set gives all of 'a'"));
}

TEST_F(Document, EveryValueKnowsWhereItWasTyped) {
  const ConfigNode root = load(stages, "stages:\n  - name: distil\n    epochs: 9", {"stages.distil.steps=4"});
  const auto place = [&](size_t stage, const char* key) {
    return root.find("stages")->children.at(stage).find(key)->where.text();
  };
  EXPECT_THAT(place(0, "epochs"), HasSubstr("base.yaml:1:23: stages.hint.epochs"));
  EXPECT_THAT(place(1, "epochs"), HasSubstr("kd.yaml:4:5: stages.distil.epochs"));
  EXPECT_EQ(place(1, "steps"), "--set stages.distil.steps=4: stages.distil.steps");
}

std::vector<std::string> changes(const std::string& before, const std::string& after) {
  std::vector<std::string> lines;
  for (const Difference& difference : differences(parse_yaml(before, ""), parse_yaml(after, ""))) {
    lines.push_back(fmt::format("{}: {} to {}", difference.path, difference.before, difference.after));
  }
  return lines;
}

TEST(Differences, IgnoreOrderAndSpelling) {
  EXPECT_THAT(changes("{a: 1e-3, b: yes, c: 1_000, d: null}", "{c: 1e3, b: true, a: 0.001}"), ElementsAre());
}

TEST(Differences, NameEachChange) {
  EXPECT_THAT(changes("{a: 1, s: [{name: hint, n: 1}], l: [1, 2], m: {}}",
                      "{s: [{name: hint, n: 2}], l: [1], m: x, b: 1}"),
              ElementsAre("a: '1' to nothing", "s.hint.n: '1' to '2'", "l.1: '2' to nothing",
                          "m: a map to 'x'", "b: nothing to '1'"));
  EXPECT_EQ(changes("seed: 9007199254740992", "seed: 9007199254740993").size(), 1);
}

}  // namespace
}  // namespace retort::testing
