#include "train/learners.h"

#include "core/dotted_names.h"
#include "passes/pruning.h"

namespace retort {
namespace {

// Tensors that must belong to one learner.
using Bundle = std::set<const c10::TensorImpl*>;

Bundle bundle_of(auto&& tensors) {
  Bundle bundle;
  for (const at::Tensor& tensor : tensors) {
    bundle.insert(tensor.unsafeGetTensorImpl());
  }
  return bundle;
}

bool overlap(const Bundle& left, const Bundle& right) {
  return std::ranges::any_of(left, [&](const c10::TensorImpl* tensor) { return right.contains(tensor); });
}

// Keeps the bundles apart from each other, and in the order in which they came.
void absorb(std::vector<Bundle>& bundles, Bundle added) {
  auto place = bundles.size();
  for (size_t index = bundles.size(); index-- > 0;) {
    if (overlap(bundles[index], added)) {
      added.merge(bundles[index]);
      bundles.erase(bundles.begin() + static_cast<ptrdiff_t>(index));
      place = index;
    }
  }
  if (!added.empty()) {
    bundles.insert(bundles.begin() + static_cast<ptrdiff_t>(place), std::move(added));
  }
}

Bundle tensors_of(const Model& model) { return bundle_of(model.full_state() | std::views::values); }

// For each term, what it reads of the tensors that train and of their models.
std::vector<Bundle> bundles_of_terms(const Stage& stage) {
  Tensors changing;
  std::ranges::transform(stage.roles.trainable, std::back_inserter(changing), &TrainableTensor::tensor);
  for (const auto& model : stage.roles.training) {
    std::ranges::copy(model->full_state() | std::views::values, std::back_inserter(changing));
  }
  std::vector<Bundle> bundles;
  for (size_t term = 0; term < stage.objective->losses().size(); ++term) {
    const Objective alone = stage.objective->part({term});
    TensorSet read = tensors_used(alone.graph());
    read.insert(alone.parameters());
    bundles.push_back(bundle_of(
        changing | std::views::filter([&](const at::Tensor& each) { return read.contains(each); })));
  }
  return bundles;
}

Learner learner_of(const Bundle& bundle, const Stage& stage, const std::vector<Bundle>& terms) {
  Learner learner;
  std::ranges::copy_if(stage.roles.training, std::back_inserter(learner.models),
                       [&](const auto& model) { return overlap(tensors_of(*model), bundle); });
  std::ranges::copy_if(
      stage.roles.trainable, std::back_inserter(learner.trainable),
      [&](const TrainableTensor& each) { return bundle.contains(each.tensor.unsafeGetTensorImpl()); });
  for (size_t term = 0; term < terms.size(); ++term) {
    if (terms[term].empty() || overlap(terms[term], bundle)) {
      learner.terms.push_back(term);
    }
  }
  learner.objective = std::make_shared<Objective>(stage.objective->part(learner.terms));
  return learner;
}

std::string joined_names(const Models& models, std::string_view separator) {
  return fmt::format("{}", fmt::join(models | std::views::transform(&Model::name), separator));
}

// The tensors of each of `ties` stay together too.
std::vector<Learner> learners_under(const Stage& stage, const std::vector<Tensors>& ties) {
  const std::vector<Bundle> terms = bundles_of_terms(stage);
  std::vector<Bundle> bundles;
  Bundle of_models;
  for (const auto& model : stage.roles.training) {
    absorb(bundles, tensors_of(*model));
    of_models.merge(tensors_of(*model));
  }
  for (const Bundle& term : terms) {
    absorb(bundles, term);
  }
  for (const Tensors& tie : ties) {
    absorb(bundles, bundle_of(tie));
  }
  // What trains outside any student, such as a probe on a teacher, has no scores to go by of its own.
  while (bundles.size() > 1 && !overlap(bundles.back(), of_models)) {
    bundles.front().merge(bundles.back());
    bundles.pop_back();
  }
  std::vector<Learner> learners;
  for (const Bundle& bundle : bundles) {
    Learner& learner = learners.emplace_back(learner_of(bundle, stage, terms));
    learner.name = bundles.size() > 1 ? joined_names(learner.models, "+") : "";
  }
  return learners;
}

}  // namespace

std::string Learner::state_name(std::string_view part) const {
  return join_path(name.empty() ? "" : join_path("learners", name), part);
}

NamedTensors Learner::saved(const NamedTensors& state, std::string_view part) const {
  const NamedTensors own = strip_prefix(state, state_name(part));
  return own.empty() ? strip_prefix(state, part) : own;
}

std::vector<Learner> find_learners(const Stage& stage) {
  return learners_under(stage, stage.optimizers->tensors_by_optimizer());
}

std::shared_ptr<const Objective> objective_of(const Stage& stage, const std::string& model) {
  for (const Learner& learner : learners_under(stage, {})) {
    if (find_model(learner.models, model) != nullptr) {
      return learner.objective;
    }
  }
  return stage.objective;
}

std::string describe_learners(const Stage& stage) {
  const std::vector<Learner> learners = find_learners(stage);
  std::string lines;
  for (const Learner& learner : learners) {
    if (learner.models.size() > 1) {
      lines += fmt::format("{} share a loss or an optimizer, and so skip steps and stop together\n",
                           joined_names(learner.models, ", "));
    }
  }
  if (learners.size() > 1) {
    lines += fmt::format("{} each train as they would alone\n",
                         fmt::join(learners | std::views::transform(&Learner::name), ", "));
  }
  return lines;
}

}  // namespace retort
