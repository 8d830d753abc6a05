#include "config/scheduled_number.h"
#include "tests/support/expectations.h"

namespace retort::testing {
namespace {

class Shape : public Component {
 public:
  static constexpr std::string_view kKind = "shape";

  void declare(Keys& keys) override {
    keys.optional("sides", sides, "its corners").at_least(3);
    keys.optional("tags", tags, "patterns");
  }

  int64_t sides = 4;
  std::vector<std::string> tags{"*.fc", "a, b"};
};

struct Settings {
  static constexpr std::string_view kShorthand = "lr";

  void declare(Keys& keys) {
    keys.required("lr", lr, "the rate").above(0).at_most(1);
    keys.optional("epochs", epochs, "the length");
    keys.optional("nesterov", nesterov, "looks ahead");
    keys.optional("betas", betas, "decays").length(2).below(1);
    keys.optional("mode", mode, "a choice").one_of({"min", "max"});
    keys.optional("shapes", shapes, "components by name");
    keys.check(!nesterov || epochs.has_value(), "nesterov", "needs 'epochs'");
  }

  double lr = 0;
  std::optional<int64_t> epochs;
  bool nesterov = false;
  std::vector<double> betas{0.9, 0.99};
  std::string mode = "min";
  NamedList<std::shared_ptr<Shape>> shapes;
};

class TypedKeys : public ::testing::Test {
 protected:
  static void SetUpTestSuite() {
    registry().add<Shape>("polygon", "a flat shape");
    register_schedules(registry());
  }

  template <class T = Settings>
  static std::string refusal(const std::string& text) {
    return mistake_from([&] { from_yaml<T>(text); });
  }
};

TEST_F(TypedKeys, FillFieldsAndKeepDefaults) {
  const auto settings = from_yaml<Settings>("{lr: 1e-4, epochs: 1e2, nesterov: on, mode: null}");
  EXPECT_EQ(settings.lr, 0.0001);
  EXPECT_EQ(settings.epochs, 100);
  EXPECT_TRUE(settings.nesterov);
  EXPECT_EQ(settings.mode, "min");
  EXPECT_THAT(settings.betas, ElementsAre(0.9, 0.99));
}

TEST_F(TypedKeys, AScalarStandsForAMapOrAList) {
  EXPECT_EQ(from_yaml<Settings>("0.5").lr, 0.5);
  EXPECT_THAT(from_yaml<std::shared_ptr<Shape>>("{type: polygon, tags: a}")->tags, ElementsAre("a"));
  EXPECT_EQ(from_yaml<std::shared_ptr<Shape>>("polygon")->sides, 4);
}

TEST_F(TypedKeys, ReportEveryMistakeWithItsPlace) {
  EXPECT_EQ(refusal("lr: 1e-4x\nepoch: 3\nshapes:\n  a: {type: polygon, side: 3}"),
            "test.yaml:1:1: lr: expected a number, not '1e-4x'\n"
            "test.yaml:4:22: shapes.a.side: unknown key 'side'\n  did you mean 'sides'?\n"
            "test.yaml:2:1: epoch: unknown key 'epoch'\n  did you mean 'epochs'?");
}

TEST_F(TypedKeys, HoldValuesToTheirTypesAndRules) {
  const std::map<std::string, std::string> causes{{"epochs: 1.5", "expected a whole number, not '1.5'"},
                                                  {"epochs: [1]", "expected a whole number, not a list"},
                                                  {"nesterov: 1", "expected true or false"},
                                                  {"nesterov: true", "nesterov: needs 'epochs'"},
                                                  {"betas: [0.5, 1]", "betas.1: must be below 1, not 1"},
                                                  {"betas: [0.5, null]", "expected a number, not nothing"},
                                                  {"betas: 0.5", "a list of 2 items"},
                                                  {"mode: Max", "did you mean 'max'"},
                                                  {"mode: {a: 1}", "expected text, not a map"},
                                                  {"epoch: null", "unknown key 'epoch'"},
                                                  {"epochs:3", "needs a space after the colon"},
                                                  {"shapes: [polygon]", "expected a map of names"},
                                                  {"shapes: {a.b: polygon}", "'a.b' cannot be a name"},
                                                  {"shapes: {a: null}", "no such entry to delete"},
                                                  {"shapes: {a: {sides: 3}}", "'type' is required"},
                                                  {"shapes: {a: poligon}", "did you mean 'polygon'"},
                                                  {"shapes: {a: linear}", "there is no shape 'linear'"}};
  for (const auto& [keys, cause] : causes) {
    EXPECT_THAT(refusal("{lr: 1, " + keys + "}"), HasSubstr(cause));
  }
  EXPECT_THAT(refusal("lr: 0"), HasSubstr("must be above 0"));
  EXPECT_THAT(refusal("lr: 2"), HasSubstr("must be at most 1"));
  EXPECT_EQ(refusal("nesterov: true"), "test.yaml:1:1: 'lr' is required: the rate");
}

TEST_F(TypedKeys, DescribeThemselves) {
  std::vector<std::string> lines;
  for (const KeyInfo& key : describe_keys([](Keys& keys) { Settings().declare(keys); })) {
    lines.push_back(fmt::format("{};{};{};{}", key.name, key.type, key.required ? "required" : key.fallback,
                                fmt::join(key.rules, ",")));
  }
  EXPECT_THAT(lines,
              ElementsAre("lr;number;required;above 0,at most 1", "epochs;integer;;",
                          "nesterov;true | false;false;", "betas;list of number;[0.9, 0.99];2 items,below 1",
                          "mode;text;min;one of min, max", "shapes;name: shape;;"));
}

TEST_F(TypedKeys, AComponentGivesBackItsKeysWithDefaults) {
  const auto shape = from_yaml<std::shared_ptr<Shape>>("{type: polygon, sides: 5}");
  EXPECT_EQ(one_line(resolved_keys(*shape)), R"({type: polygon, sides: 5, tags: ["*.fc", "a, b"]})");
}

TEST_F(TypedKeys, ANumberMayFollowASchedule) {
  EXPECT_EQ(from_yaml<ScheduledNumber>("4").at(9, 9), 4);
  const auto linear = from_yaml<ScheduledNumber>("{type: linear, from: 4, to: 2, epochs: 10}");
  EXPECT_EQ(linear.at(2.5, 1000), 3.5);
  EXPECT_EQ(linear.at(11, 0), 2);
  EXPECT_EQ(linear.lowest(), 2);
  EXPECT_DOUBLE_EQ(from_yaml<ScheduledNumber>("{type: cosine, from: 0, to: 8, steps: 3}").at(7, 1), 2);
  EXPECT_THAT(refusal<ScheduledNumber>("{type: linear, from: 0, to: 1}"),
              HasSubstr("either 'epochs' or 'steps'"));
}

}  // namespace
}  // namespace retort::testing
