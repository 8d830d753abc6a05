#include "interop/script_graph.h"

namespace retort {
namespace {

namespace jit = torch::jit;

void gather_nodes(jit::Block& block, std::vector<jit::Node*>& nodes) {
  for (jit::Node* node : block.nodes()) {
    nodes.push_back(node);
    for (jit::Block* inner : node->blocks()) {
      gather_nodes(*inner, nodes);
    }
  }
}

std::vector<jit::Node*> all_nodes(const ScriptGraph& graph) {
  std::vector<jit::Node*> nodes;
  gather_nodes(*graph->block(), nodes);
  return nodes;
}

// Where a script keeps its Python source, a trace keeps a call stack, of lines like "model.py(8): forward".
bool comes_from_a_trace(const jit::Node& node) {
  const auto origin = node.sourceRange().findSourceRangeThatGenerated();
  return origin && origin->source() && origin->source()->text_str().str().contains("): trace_module\n");
}

// Whether `value`, or a view of it, is changed in place after `start`.
bool is_written_after(const jit::Value& value, const jit::Node& start) {
  return std::ranges::any_of(value.uses(), [&](const jit::Use& use) {
    const c10::FunctionSchema* schema = use.user->maybeSchema();
    if (schema == nullptr || use.offset >= schema->arguments().size()) {
      return false;
    }
    const c10::AliasInfo* alias = schema->arguments()[use.offset].alias_info();
    return alias != nullptr && ((alias->isWrite() && use.user->isAfter(&start)) ||
                                std::ranges::any_of(use.user->outputs(), [&](const jit::Value* view) {
                                  return is_written_after(*view, start);
                                }));
  });
}

}  // namespace

bool has_traced_code(const ScriptGraph& graph) {
  return std::ranges::any_of(all_nodes(graph),
                             [](const jit::Node* node) { return comes_from_a_trace(*node); });
}

std::set<std::string> assigned_attributes(const ScriptGraph& graph, const c10::Type& type) {
  std::set<std::string> names;
  for (const jit::Node* node : all_nodes(graph)) {
    if (node->kind() == c10::prim::SetAttr && node->input(1)->type()->isSubtypeOf(type)) {
      names.insert(node->s(c10::attr::name));
    }
  }
  return names;
}

void loosen_views(const ScriptGraph& graph) {
  for (jit::Node* node : all_nodes(graph)) {
    const bool takes_sizes =
        node->kind() == c10::aten::view && node->input(1)->type()->kind() == c10::TypeKind::ListType;
    if ((takes_sizes || node->kind() == c10::aten::view_as) && !is_written_after(*node->input(0), *node)) {
      node->replaceWithNewSymbol(takes_sizes ? c10::aten::reshape : c10::aten::reshape_as);
      node->destroy();
    }
  }
}

ScriptGraph moved_to(const ScriptGraph& graph, c10::Device device) {
  ScriptGraph copy = graph->copy();
  for (jit::Node* node : all_nodes(copy)) {
    if (node->kind() != c10::prim::Constant && node->kind() != c10::aten::device) {
      continue;
    }
    const jit::WithInsertPoint here(node);
    const c10::IValue constant = jit::toIValue(node->output()).value_or(c10::IValue());
    if (node->output()->type()->kind() == c10::TypeKind::DeviceObjType) {
      node->output()->replaceAllUsesWith(copy->insertConstant(device));
    } else if (constant.isTensor() && constant.toTensor().dim() > 0) {  // A lone number works anywhere.
      node->t_(c10::attr::value, constant.toTensor().to(device));
      node->output()->setType(c10::TensorType::get());
    }
  }
  return copy;
}

}  // namespace retort
