#include "train/rounds.h"

#include "config/building.h"
#include "config/document.h"
#include "config/merge.h"
#include "core/text.h"
#include "train/experiment_config.h"

namespace retort {
namespace {

constexpr size_t kMostRounds = 200;

bool is_given(const ConfigNode* node) { return node != nullptr && !node->is_null(); }

std::vector<ConfigNode> stages_in(const ConfigNode& tree) {
  const ConfigNode* stages = tree.find("stages");
  return is_given(stages) ? read_as<std::vector<ConfigNode>>(*stages) : std::vector<ConfigNode>{};
}

RepeatConfig read_repeat(const ConfigNode& node) {
  ConfigNode listed = map_of({{"datasets", node}});
  listed.where = node.where;
  return read_as<RepeatConfig>(node.is_list() ? listed : node);
}

void drop_copies_made_once(ConfigNode& stage) {
  if (ConfigNode* models = stage.find("models")) {
    for (ConfigNode& model : models->children) {
      if (const ConfigNode* copy = model.find("copy_from");
          copy != nullptr && parse_switch(copy->text_of("once")) == true) {
        model.erase("copy_from");
      }
    }
  }
}

// `train` is what the stage would have without `repeat`.
ConfigNode round_of(ConfigNode stage, const RepeatConfig& repeat, size_t round, ConfigNode train) {
  stage.erase("repeat");
  stage.find("name")->text += fmt::format("-{}", round + 1);
  stage.set("round", tree_of(round + 1));
  if (!repeat.datasets.empty()) {
    train.set("dataset", repeat.datasets[round]);
  }
  if (!repeat.unlabelled.empty()) {
    train.set("unlabelled", repeat.unlabelled[round]);
  }
  if (!repeat.times) {
    stage.set("train", train);
  }
  if (round > 0) {
    drop_copies_made_once(stage);
  }
  if (round > 0 && repeat.keep_optimizer) {
    stage.erase("optimizer");
    stage.erase("scheduler");
  }
  return stage;
}

// The `train` of a stage, given that of the one before.
ConfigNode effective_train(const ConfigNode& stage, const ConfigNode& earlier) {
  const ConfigNode* own = stage.find("train");
  if (!is_given(own)) {
    return earlier;
  }
  ConfigNode train = expand_shorthand(*own, "dataset");
  return train.is_map() && train.find("dataset") == nullptr ? merge(earlier, train) : train;
}

void refuse_schedules_by_round(const ConfigNode& node) {
  if (is_given(node.find("rounds")) && is_given(node.find("from"))) {
    throw Mistake(node.find("rounds")->where, "this stage has no `repeat`, and so no rounds");
  }
  std::ranges::for_each(node.children, refuse_schedules_by_round);
}

size_t count_values(const ConfigNode& node) {
  return std::ranges::fold_left(node.children | std::views::transform(count_values), size_t{1}, std::plus());
}

// A run's config has its rounds spelt out, and must be readable again.
void check_can_be_saved(const ConfigNode& tree) {
  if (count_values(tree) > kConfigValueLimit / 4 || to_yaml(tree).size() > kConfigByteLimit / 5) {
    throw Mistake(tree.find("stages")->where,
                  "with all their rounds, the stages are too large for a run's config",
                  "repeat fewer times, and go on in another run with `parent`");
  }
}

}  // namespace

void RepeatConfig::declare(Keys& keys) {
  keys.optional("times", times, "the number of rounds").at_least(1);
  keys.optional("datasets", datasets, "each round's `train.dataset`; a bare list under `repeat` means this");
  keys.optional("unlabelled", unlabelled, "each round's `train.unlabelled`");
  keys.optional("keep_optimizer", keep_optimizer,
                "whether the optimizer's state and schedule run on through the rounds");
  keys.check(times.has_value() == (datasets.empty() && unlabelled.empty()), "times",
             "give either a number of times, or a list of datasets");
  keys.check(datasets.empty() || unlabelled.empty() || datasets.size() == unlabelled.size(), "unlabelled",
             "the two lists must be equally long");
  keys.check(rounds() <= kMostRounds, "times", fmt::format("a stage has at most {} rounds", kMostRounds));
}

ConfigNode expand_rounds(ConfigNode tree) {
  const std::vector<ConfigNode> given = stages_in(tree);
  if (std::ranges::none_of(given, [](const ConfigNode& stage) { return is_given(stage.find("repeat")); })) {
    return tree;
  }
  ConfigNode* stages = tree.find("stages");
  stages->kind = ConfigNode::Kind::kList;
  stages->children.clear();
  ConfigNode train = ConfigNode::map();
  for (size_t index = 0; index < given.size(); ++index) {
    ConfigNode stage = given[index];
    if (stage.is_map() && !is_given(stage.find("name"))) {
      stage.set("name", tree_of(default_stage_name(index)));
    }
    train = effective_train(stage, train);
    if (!is_given(stage.find("repeat"))) {
      stages->children.push_back(stage);
      continue;
    }
    const RepeatConfig repeat = read_repeat(*stage.find("repeat"));
    train.where = is_given(stage.find("train")) ? stage.find("train")->where : stage.where;
    for (size_t round = 0; round < repeat.rounds(); ++round) {
      stages->children.push_back(round_of(stage, repeat, round, train));
    }
    check_can_be_saved(tree);
    train = effective_train(stages->children.back(), train);
  }
  return tree;
}

void check_schedules_by_round(const ConfigNode& expanded) {
  for (const ConfigNode& stage : stages_in(expanded)) {
    if (!is_given(stage.find("round"))) {
      refuse_schedules_by_round(stage);
    }
  }
}

}  // namespace retort
