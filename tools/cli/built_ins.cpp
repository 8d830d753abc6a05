#include "data/dataset.h"
#include "interop/interop.h"
#include "losses/losses.h"
#include "models/models.h"
#include "nn/adaptation.h"
#include "nn/derived_input.h"
#include "optim/optimizer.h"
#include "tools/cli/commands.h"

namespace retort::cli {

void register_built_ins() {
  register_data(registry());
  register_models(registry());
  register_layer_stack(registry());
  register_interop(registry());
  register_adaptations(registry());
  register_derived_inputs(registry());
  register_losses(registry());
  register_optim(registry());
  register_schedules(registry());
}

}  // namespace retort::cli
