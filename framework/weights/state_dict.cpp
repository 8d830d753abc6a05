#include "weights/state_dict.h"

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "core/text.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

using Kind = PickleValue::Kind;
using Path = std::vector<std::string>;

constexpr size_t kDeepestNesting = 32;
// Counts what a walk touches, in bytes. Shared values could otherwise make a small file endless.
constexpr size_t kWalkBudget = 400'000'000;

constexpr std::array<std::string_view, 9> kModelKeys{"model",       "state_dict",    "model_state_dict",
                                                     "model_state", "model_weights", "module",
                                                     "net",         "network",       "weights"};
constexpr std::array<std::string_view, 6> kTrainingWords{"optim", "scheduler", "scaler",
                                                         "rng",   "random",    "callbacks"};

struct Found {
  Path path;
  const PickleValue* value;
};

const PickleValue* entry_named(const PickleValue* mapping, std::string_view key) {
  if (mapping != nullptr && mapping->kind == Kind::kMapping) {
    for (size_t index = 0; index + 1 < mapping->items.size(); index += 2) {
      if (mapping->items[index]->text == key) {
        return mapping->items[index + 1];
      }
    }
  }
  return nullptr;
}

bool is_tensor(const PickleValue& value) {
  return value.kind == Kind::kCall && value.callable->module.starts_with("torch") &&
         (value.callee().starts_with("_rebuild_") || value.callee() == "Parameter");
}

// Lists every tensor, and every whole module, by the keys that lead to it.
class Walk {
 public:
  std::vector<Found> found;

  void visit(const PickleValue& value) {
    spend(value.items.size() + (value.state != nullptr ? value.state->items.size() : 0));
    if (is_tensor(value) || entry_named(value.state, "_modules") != nullptr) {
      for (const std::string& key : path_) {
        spend(sizeof(std::string) + key.size());
      }
      found.push_back({path_, &value});
    } else if (value.kind == Kind::kSequence) {
      for (size_t index = 0; index < value.items.size(); ++index) {
        enter(value, {.kind = Kind::kInteger, .integer = static_cast<int64_t>(index)}, *value.items[index]);
      }
    } else if (value.kind == Kind::kMapping && entry_named(&value, "param_groups") == nullptr) {
      for (size_t index = 0; index + 1 < value.items.size(); index += 2) {
        enter(value, *value.items[index], *value.items[index + 1]);
      }
    } else if (value.callee() == "OrderedDict" && !value.arguments->items.empty()) {
      // Python 2 passes the entries as an argument.
      for (const PickleValue* pair : value.argument(0).as_sequence()) {
        enter(value, pair->at(0), pair->at(1));
      }
    }
  }

 private:
  void enter(const PickleValue& parent, const PickleValue& key, const PickleValue& value) {
    spend(sizeof(std::string) + key.text.size());
    parents_.push_back(&parent);
    path_.push_back(key.kind == Kind::kInteger ? std::to_string(key.integer) : std::string(key.text));
    if (path_.size() > kDeepestNesting) {
      throw Mistake(fmt::format("it is nested more than {} levels deep", kDeepestNesting));
    }
    if (!std::ranges::contains(parents_, &value)) {
      visit(value);
    }
    path_.pop_back();
    parents_.pop_back();
  }

  void spend(size_t amount) {
    spent_ += amount;
    if (spent_ > kWalkBudget) {
      throw Mistake("it expands to too many objects");
    }
  }

  Path path_;
  std::vector<const PickleValue*> parents_;
  size_t spent_ = 0;
};

bool is_model_key(const std::string& key) { return std::ranges::contains(kModelKeys, key); }

bool is_training_state(const std::string& key) {
  return std::ranges::any_of(kTrainingWords, [&](auto word) { return lower_case(key).contains(word); });
}

// A whole module counts as a state dict here, so that it is refused rather than passed over.
bool is_nested(const Found& item, size_t depth) {
  return item.path.size() + (is_tensor(*item.value) ? 0 : 1) > depth + 1;
}

void keep_under(std::vector<Found>& found, size_t depth, const std::string& key) {
  std::erase_if(found, [&](const Found& item) { return !is_nested(item, depth) || item.path[depth] != key; });
}

// The keys at this depth that could lead to the model. None if its tensors are at this depth.
std::vector<std::string> candidate_keys(const std::vector<Found>& found, size_t depth) {
  std::set<std::string> keys;
  bool has_tensors = false;
  for (const Found& item : found) {
    if (!is_nested(item, depth)) {
      has_tensors = true;
    } else if (!is_training_state(item.path[depth])) {
      keys.insert(item.path[depth]);
    }
  }
  if (has_tensors || std::ranges::any_of(keys, is_model_key)) {
    std::erase_if(keys, std::not_fn(is_model_key));
  }
  return {keys.begin(), keys.end()};
}

std::string name_from(const Found& item, size_t depth) {
  return fmt::format("{}", fmt::join(std::span(item.path).subspan(depth), "."));
}

std::vector<PickledTensor> named_from(const std::vector<Found>& found, size_t depth) {
  std::vector<PickledTensor> tensors;
  for (const Found& item : found) {
    if (!is_tensor(*item.value)) {
      throw Mistake("it holds a whole pickled module, which only its own Python code can load",
                    "save its weights with torch.save(model.state_dict(), path)");
    }
    if (item.path.empty()) {
      throw Mistake("it holds a single tensor, not a state dict");
    }
    tensors.push_back({name_from(item, depth), item.value});
  }
  if (tensors.empty()) {
    throw Mistake("it holds no state dict");
  }
  return tensors;
}

}  // namespace

std::vector<PickledTensor> find_state_dict(const PickleValue& saved, const std::string& prefix) {
  Walk walk;
  walk.visit(saved);

  std::vector<Found> model = walk.found;
  size_t depth = 0;
  std::vector<std::string> keys;
  for (; (keys = candidate_keys(model, depth)).size() == 1; ++depth) {
    keep_under(model, depth, keys.front());
  }

  const auto has_prefix = [&](const Found& item) { return matches_pattern(name_from(item, depth), prefix); };
  if (!prefix.empty() && std::ranges::any_of(model, has_prefix)) {
    std::erase_if(model, std::not_fn(has_prefix));
    return named_from(model, depth);
  }
  keep_under(walk.found, 0, prefix.substr(0, prefix.find('.')));
  if (!prefix.empty() && !walk.found.empty()) {
    return named_from(walk.found, 0);
  }
  if (keys.size() > 1) {
    throw Mistake(fmt::format("it holds several state dicts: {}", list_some(keys)),
                  fmt::format("choose one with `prefix`, as in `prefix: {}`", keys.front()));
  }
  std::erase_if(model, [&](const Found& item) {
    return is_nested(item, depth) && is_training_state(item.path[depth]);
  });
  return named_from(model, depth);
}

}  // namespace retort
