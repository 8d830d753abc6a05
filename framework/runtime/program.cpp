#include "runtime/program.h"

#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>

#include "core/streams.h"
#include "nn/recorder.h"
#include "passes/branches.h"
#include "passes/folding.h"
#include "passes/unread_tokens.h"
#include "runtime/cpu_convolution.h"
#include "runtime/emulation.h"
#include "runtime/fixed_linear.h"
#include "runtime/fused_attention.h"
#include "runtime/fused_batch_norm.h"
#include "runtime/global_pool.h"
#include "runtime/halving_pool.h"
#include "runtime/packed_convolution.h"
#include "runtime/synchronized_batch_norm.h"

namespace retort {
namespace {

std::shared_ptr<const Layer> cpu_layer(const Node& head, Epilogue epilogue, Precision precision) {
  if (auto linear = fixed_linear(head, epilogue, precision, cpu_layer)) {
    return linear;
  }
  for (const auto offer :
       {cpu_convolution, packed_convolution, emulate_precision, halving_pool, global_pool}) {
    if (auto layer = offer(head, epilogue, precision)) {
      return layer;
    }
  }
  return nullptr;
}

Tensors values_of(const std::vector<ValueId>& ids, const Tensors& values) {
  Tensors gathered;
  std::ranges::transform(ids, std::back_inserter(gathered), [&](ValueId id) { return values[id]; });
  return gathered;
}

}  // namespace

Program::Program(Graph graph, const Execution& execution)
    : execution_(execution),
      gpu_convolutions_(execution.dtype),
      graph_(rewrite(std::move(graph))),
      finished_after_(graph_.nodes.size()) {
  std::set<ValueId> needed_later(graph_.outputs.begin(), graph_.outputs.end());
  for (ValueId id = graph_.nodes.size(); id-- > 0;) {
    for (const ValueId input : graph_.nodes[id].inputs) {
      // The batch's entries stay, because both streams may be reading them.
      if (graph_.nodes[input].layer && needed_later.insert(input).second) {
        finished_after_[id].push_back(input);
      }
    }
  }
  if (execution.uses_gpu_kernels && std::ranges::any_of(graph_.nodes, &Node::needs_gradient)) {
    is_aside_ = independent_fixed_nodes(graph_);
  }
}

Graph Program::rewrite(Graph graph) {
  if (execution_.syncs_batch_norm && execution_.group.size() > 1) {
    graph = synchronize_batch_norms(std::move(graph), execution_.group);
  }
  if (!execution_.optimize) {
    return graph;
  }
  graph = skip_unread_tokens(skip_idle_dropouts(std::move(graph)));
  graph = fuse_attention(fold_batch_norms(std::move(graph)), execution_);
  if (!execution_.device.is_cpu() && !execution_.uses_gpu_kernels) {
    return graph;
  }
  const Precision precision(execution_.dtype);
  return fuse(
      std::move(graph),
      [&](const Node& head, Epilogue epilogue) {
        if (auto norm = fuse_batch_norm(head, epilogue, execution_)) {
          return norm;
        }
        return execution_.device.is_cpu() ? cpu_layer(head, epilogue, precision)
                                          : gpu_convolutions_.offer(head, epilogue);
      },
      execution_.device.is_cpu() ? Fusing::kAnyActivation : Fusing::kOnlyRelu);
}

Tensors Program::run(const NamedTensors& batch, const Generators& generators, bool is_filler) const {
  const c10::Device device = execution_.device;
  if (execution_.dtype != at::kFloat) {
    at::autocast::set_autocast_cache_enabled(false);  // Its casts would outlive the optimizer's step.
    at::autocast::set_autocast_dtype(device.type(), execution_.dtype);
    at::autocast::set_autocast_enabled(device.type(), true);
  }
  const auto end_autocast =
      c10::make_scope_exit([&] { at::autocast::set_autocast_enabled(device.type(), false); });

  Tensors values(graph_.nodes.size());
  for (ValueId id = 0; id < values.size(); ++id) {
    if (const Node& node = graph_.nodes[id]; !node.layer) {
      values[id] = execution_.prepare(batch_entry(batch, node.name));
    }
  }
  const Branch aside(is_aside_.empty() ? c10::kCPU : device, Lane::kTeachers);
  gpu_convolutions_.cast_weights();
  for (ValueId id = 0; id < values.size(); ++id) {
    if (const Node& node = graph_.nodes[id]; node.layer) {
      const at::AutoGradMode autograd(node.needs_gradient);
      const auto stream = !is_aside_.empty() && is_aside_[id] ? aside.enter() : c10::OptionalStreamGuard();
      const auto generator = [&] { return generators.of(node.name, device); };
      values[id] = node.layer->compute(values_of(node.inputs, values),
                                       {node.training, std::cref(generator), is_filler});
    }
    for (const ValueId finished : finished_after_[id]) {
      values[finished].reset();
    }
  }
  aside.join();
  return values_of(graph_.outputs, values);
}

}  // namespace retort
