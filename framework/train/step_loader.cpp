#include "train/step_loader.h"

namespace retort {

StepData StepLoader::take(int64_t steps_done) {
  const auto prepared = prepared_.extract(steps_done);
  return prepared ? std::move(prepared.mapped()) : load(steps_done);
}

void StepLoader::prepare(int64_t steps_done) {
  if (steps_done < stage_.length.steps) {
    prepared_[steps_done] = load(steps_done);
  }
}

StepData StepLoader::load(int64_t steps_done) {
  const StageData& data = stage_.data;
  const int64_t first = steps_done % stage_.length.steps_per_epoch * data.batches_per_step;
  const int64_t batches = std::min(data.batches_per_step, data.batches_per_epoch - first);
  const int64_t size = data.loading.batch_size;
  StepData step{{}, std::min(batches * size, data.dataset->info().size - first * size)};
  loader_.seek(steps_done / stage_.length.steps_per_epoch, first);
  for (int64_t index = 0; index < batches; ++index) {
    add_passes(loader_.next(), std::min(size, step.samples - index * size), index * data.passes_in_group(),
               step);
  }
  return step;
}

void StepLoader::add_passes(const Batch& share, int64_t global_size, int64_t first_number,
                            StepData& step) const {
  const Share& own = stage_.data.loading.share;
  if (share.empty()) {
    step.passes.push_back({example_batch(*stage_.data.dataset, stage_.execution.device),
                           first_number + own.index, /*is_filler=*/true});
  }
  for (int64_t part = own.index; part < std::min(global_size, own.index + own.parts_taken); ++part) {
    const auto [first, count] = Share{part, own.parts}.of(global_size);
    Pass& pass = step.passes.emplace_back(Pass{share, first_number + part, false, part == own.index});
    for (auto& [name, tensor] : pass.batch) {
      tensor = tensor.narrow(0, first - own.of(global_size).first, count);
    }
  }
}

}  // namespace retort
