#include "train/roles.h"

#include "core/dotted_names.h"
#include "core/log.h"
#include "core/text.h"
#include "nn/opaque_model.h"
#include "passes/freezing.h"
#include "passes/pruning.h"
#include "weights/tensor_names.h"

namespace retort {
namespace {

// Whether `wanted` holds for a node that `module`, or a module under it, made.
bool any_node_of(Module& module, const Graph& graph, const std::function<bool(ValueId)>& wanted) {
  const std::vector<PlacedModule> modules = modules_of(module);
  std::set<const Module*> owners;
  std::ranges::transform(modules, std::inserter(owners, owners.end()), &PlacedModule::module);
  return std::ranges::any_of(std::views::iota(ValueId{0}, graph.nodes.size()), [&](ValueId id) {
    return owners.contains(graph.nodes[id].owner) && wanted(id);
  });
}

NamedTensors tensors_read(const Node& node) {
  NamedTensors tensors = node.layer->own_parameters();
  if (node.layer->is_norm() && !node.training) {
    tensors.insert(node.layer->own_buffers().begin(), node.layer->own_buffers().end());
  }
  return tensors;
}

void warn(const Location& where, const std::string& message) { log_warning(Mistake(where, message).what()); }

std::string describe_role(const Model& model, const StageModelConfig& settings, int64_t own, int64_t adapted,
                          bool follows_batches) {
  std::string text = own > 0 ? fmt::format("{} trains {} of its {} parameters", model.name, format_count(own),
                                           format_count(count_elements(parameters_of(*model.root))))
                             : fmt::format("{} is frozen, {}", model.name,
                                           follows_batches ? "with live statistics" : "in eval mode");
  if (settings.average_of) {
    text = fmt::format("{} is the moving average of {}, with decay {}", model.name,
                       settings.average_of->model.value, settings.average_of->decay);
  }
  if (adapted > 0) {
    text += fmt::format("; its adaptations train {}", format_count(adapted));
  }
  if (!settings.frozen_modules.empty()) {
    text += fmt::format(
        "; frozen: {}",
        fmt::join(settings.frozen_modules | std::views::transform(&Located<std::string>::value), ", "));
  }
  return text;
}

class RoleAssigner {
 public:
  RoleAssigner(const StageConfig& config, const Objective& objective, Provenance& provenance)
      : config_(config),
        objective_(objective),
        provenance_(provenance),
        used_(tensors_used(objective.graph())),
        feeds_an_input_(gets_gradient_from(objective.graph(), objective.inputs())),
        gets_a_gradient_(gets_gradient_from(objective.graph(), objective.differentiated())) {}

  Roles assign(const Models& models) {
    roles_.graph = objective_.graph();
    for (const auto& model : models) {
      mistakes_.attempt(config_.where, [&] { freeze(*model); });
    }
    mistakes_.raise();
    learning_ = frozen_.mark(roles_.graph, objective_.differentiated());
    Models only_branches;
    for (const auto& model : models) {
      mistakes_.attempt(config_.where, [&] { check(*model); });
      cast(model, only_branches);
    }
    gather_parameters_of_losses();
    if (roles_.trainable.empty() && mistakes_.count() == 0) {
      mistakes_.add(
          Mistake(config_.where, "nothing trains in this stage: all that its losses read is frozen",
                  "a model whose name starts with `teacher` trains only with `requires_grad: true`"));
    }
    mistakes_.raise();
    std::ranges::copy(only_branches,
                      std::back_inserter(roles_.training.empty() ? roles_.training : roles_.fixed));
    warn_of_idle_losses();
    return std::move(roles_);
  }

 private:
  bool runs(Module& module) const {
    return any_node_of(module, roles_.graph, [](ValueId /*id*/) { return true; });
  }

  // The fixed parameters and statistics that the stage reads, although nothing has given them values.
  NamedTensors drawn_tensors(Module& module) const {
    TensorSet fixed;
    for (const Node& node : roles_.graph.nodes) {
      for (const auto& [name, tensor] : node.layer ? tensors_read(node) : NamedTensors{}) {
        if (!learning_.contains(tensor) && tensor.is_floating_point()) {
          fixed.insert(tensor);
        }
      }
    }
    return provenance_.is_known ? provenance_.meaningful.others_among(fixed.members_among(state_of(module)))
                                : NamedTensors{};
  }

  void freeze(Model& model) {
    const StageModelConfig& settings = config_.settings_of(model.name);
    const bool learns =
        !model.name.starts_with("teacher") && !settings.average_of &&
        any_node_of(*model.root, roles_.graph, [&](ValueId id) { return feeds_an_input_[id]; });
    if (!(settings.requires_grad ? settings.requires_grad->value : learns)) {
      frozen_.add(*model.root, settings.live_statistics);
      if (settings.average_of) {
        frozen_.let_move(*model.root);
      }
    } else if (const OpaqueModel* opaque = as_opaque(*model.root); opaque != nullptr && runs(*model.root)) {
      opaque->check_can_train(model.name);
    }
    for (const auto& [pattern, where] : settings.frozen_modules) {
      for (const PlacedModule& placed : model.select(pattern, where)) {
        frozen_.add(*placed.module, settings.live_statistics);
      }
    }
    for (const auto& [name, adaptation] : model.adaptations->children()) {
      if (!frozen_.contains(adaptation.get()) &&
          !any_node_of(*adaptation, roles_.graph, [&](ValueId id) { return gets_a_gradient_[id]; })) {
        hold_idle_adaptation(model, name, *adaptation);
      }
    }
  }

  void hold_idle_adaptation(const Model& model, const std::string& name, Module& adaptation) {
    const Location& where = model.adaptation_configs.at(name)->where;
    const std::string full_name = join_path(model.name, name);
    if (!drawn_tensors(adaptation).empty()) {
      throw Mistake(where,
                    fmt::format("{} gets no gradient in stage '{}', and nothing has trained it", full_name,
                                config_.name),
                    "a target gets one with `detach: false`; name it in `frozen_modules` if it is meant to "
                    "stay random");
    }
    if (!runs(adaptation) &&
        find_named(config_.settings_of(model.name).redesign.adaptations, name) != nullptr) {
      warn(where, fmt::format("no loss depends on {}, so it does not run", full_name));
    }
    frozen_.add(adaptation, /*live_statistics=*/false);
  }

  void check(Model& model) const {
    const auto& requires_grad = config_.settings_of(model.name).requires_grad;
    if (requires_grad && requires_grad->value &&
        learning_.members_among(parameters_of(*model.root)).empty()) {
      throw Mistake(requires_grad->where, fmt::format("no loss gives {} a gradient", model.name),
                    "make it a loss's `input`, or a target with `detach: false`");
    }
    NamedTensors drawn = drawn_tensors(*model.root);
    if (!drawn.empty() && frozen_.contains(model.root.get())) {
      throw Mistake(fmt::format("{} is frozen here, but nothing has loaded, trained or copied {}", model.name,
                                list_some(names_of(drawn))),
                    "give it `weights`, or train it with `requires_grad: true`; `weights: random` says that "
                    "this is meant");
    }
    drawn.merge(drawn_tensors(*model.adaptations));
    if (!drawn.empty()) {
      warn(config_.where, fmt::format("{} runs with frozen weights that were never loaded or trained: {}",
                                      model.name, list_some(names_of(drawn))));
    }
  }

  // Returns how many numbers train under `holder`.
  int64_t gather_trainable(const Model& model, Module& holder) {
    int64_t numbers = 0;
    for (const auto& [path, module] : modules_of(holder)) {
      const auto* layer = dynamic_cast<const Layer*>(module);
      for (const auto& [name, tensor] : learning_.members_among(module->own_parameters())) {
        if (gathered_.insert(tensor)) {
          roles_.trainable.push_back({join_path(model.name, tensor_path(path, name)), tensor,
                                      name.ends_with("bias"), layer != nullptr && layer->is_norm()});
          provenance_.trained.insert(tensor);
          numbers += tensor.numel();
        }
      }
    }
    return numbers;
  }

  void gather_parameters_of_losses() {
    TensorSet of_norms;
    for (const Node& node : roles_.graph.nodes) {
      if (node.layer && node.layer->is_norm()) {
        of_norms.insert(node.layer->own_parameters());
      }
    }
    for (const auto& [name, tensor] : objective_.parameters()) {
      roles_.trainable.push_back(
          {join_path("losses", name), tensor, name.ends_with("bias"), of_norms.contains(tensor)});
    }
  }

  void cast(const std::shared_ptr<Model>& model, Models& only_branches) {
    if (!runs(*model->root) && !runs(*model->adaptations)) {
      return;
    }
    const StageModelConfig& settings = config_.settings_of(model->name);
    const int64_t own = gather_trainable(*model, *model->root);
    const int64_t adapted = gather_trainable(*model, *model->adaptations);
    const bool follows_batches = any_node_of(*model->root, roles_.graph, [&](ValueId id) {
      return roles_.graph.nodes[id].training && !roles_.graph.nodes[id].layer->own_buffers().empty();
    });
    if (own > 0 || adapted > 0 || follows_batches) {
      provenance_.changed.insert(model->name);
      // What trains around a random frozen layer gives that layer its meaning.
      provenance_.meaningful.insert(used_.members_among(model->full_state()));
    }
    const bool output_changes = own > 0 || (adapted > 0 && !settings.redesign.sequential.empty());
    (output_changes ? roles_.training : adapted > 0 ? only_branches : roles_.fixed).push_back(model);
    roles_.plan.push_back(describe_role(*model, settings, own, adapted, follows_batches));
  }

  void warn_of_idle_losses() const {
    const auto learns = [&](ValueId id) { return roles_.graph.nodes[id].needs_gradient; };
    for (const auto& [name, loss, where] : objective_.losses()) {
      const std::vector<ValueId> values = objective_.differentiated(loss.get());
      if (loss->parameters().empty() && std::ranges::none_of(values, learns)) {
        warn(where, "this term is only logged: all that it depends on is frozen");
      } else if (!loss->detach && !learns(values.back())) {
        warn(where,
             "`detach: false` has no effect on a frozen target; `requires_grad: true` trains its model");
      }
    }
  }

  const StageConfig& config_;
  const Objective& objective_;
  Provenance& provenance_;
  TensorSet used_;
  std::vector<bool> feeds_an_input_;
  std::vector<bool> gets_a_gradient_;
  FrozenModules frozen_;
  TensorSet learning_;
  TensorSet gathered_;
  Mistakes mistakes_;
  Roles roles_;
};

}  // namespace

Roles assign_roles(const StageConfig& config, const Models& models, const Objective& objective,
                   Provenance& provenance) {
  return RoleAssigner(config, objective, provenance).assign(models);
}

}  // namespace retort
