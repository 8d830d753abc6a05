#include "train/mean_teachers.h"

#include "core/dotted_names.h"
#include "optim/saved_state.h"

namespace retort {
namespace {

std::string counter_name(const Model& model) { return join_path("average_updates", model.name); }

Tensors running_statistics_of(Module& root) {
  return TensorSet(parameters_of(root)).others_among(state_of(root)) | std::views::values |
         std::views::filter(&at::Tensor::is_floating_point) | std::ranges::to<Tensors>();
}

}  // namespace

MeanTeachers::MeanTeachers(const Stage& stage) : group_(stage.execution.group) {
  for (const StageStart::Average& average : stage.start.averages()) {
    const auto& [model, followed, config] = average;
    followers_.push_back({average,
                          Ema(state_of(*followed->root), config.decay, config.warmup, state_of(*model->root)),
                          running_statistics_of(*model->root)});
  }
}

void MeanTeachers::update(const Learner& learner) {
  for (auto& [average, ema, statistics] : followers_) {
    if (find_model(learner.models, average.followed->name) == nullptr) {
      continue;
    }
    ema.update();
    // Each process's BatchNorm follows its own batches, but all must learn from one teacher.
    if (group_.size() > 1 && !statistics.empty()) {
      const at::Tensor joined = at::flatten_dense_tensors(statistics);
      group_.broadcast(NamedTensors{{"statistics", joined}});
      at::_foreach_copy_(statistics, at::unflatten_dense_tensors(joined, statistics));
    }
  }
}

void MeanTeachers::save(NamedTensors& state) const {
  for (const Follower& follower : followers_) {
    state[counter_name(*follower.average.model)] = count_tensor(follower.ema.updates());
  }
}

void MeanTeachers::restore(const NamedTensors& state) {
  for (Follower& follower : followers_) {
    follower.ema.go_on_after(saved_count(state, counter_name(*follower.average.model)));
  }
}

}  // namespace retort
