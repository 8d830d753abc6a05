#include "train/loss_memory.h"

#include "core/arithmetic.h"

namespace retort {

void LossMemory::begin_step() const {
  for (const at::Tensor& sheet : sheets_ | std::views::filter(&at::Tensor::defined)) {
    sheet.zero_();
  }
}

void LossMemory::note(const Pass& pass, const Tensors& outputs) {
  const at::NoGradGuard no_gradients;
  const StageData& data = stage_.data;
  for (size_t pair = 0; pair < sheets_.size(); ++pair) {
    const at::Tensor notes = objective_.loss_of(pair).notes(objective_.shapes_of(pair), outputs[2 * pair],
                                                            outputs[2 * pair + 1], pass.batch);
    at::Tensor& sheet = sheets_[pair];
    if (notes.defined() && !sheet.defined()) {
      sheet = at::zeros({data.batches_per_step * data.passes_in_group(),
                         divide_up(data.loading.batch_size, data.passes_in_group()), 1 + notes.size(1)},
                        notes.options());
    }
    if (notes.defined() && !pass.is_filler) {
      sheet[pass.number].narrow(0, 0, notes.size(0)).copy_(at::constant_pad_nd(notes, {1, 0}, 1));
    }
  }
}

void LossMemory::commit() const {
  for (size_t pair = 0; pair < sheets_.size(); ++pair) {
    if (const at::Tensor& sheet = sheets_[pair]; sheet.defined()) {
      stage_.execution.group.sum(sheet);
      objective_.loss_of(pair).remember(objective_.shapes_of(pair),
                                        sheet.index({sheet.select(2, 0) != 0}).slice(1, 1));
    }
  }
}

}  // namespace retort
