#include "nn/module.h"

#include "nn/composition.h"
#include "nn/recorder.h"

namespace retort {

ValueInfo Value::info() const { return recorder->graph().nodes[id].info; }

std::optional<Value> Value::mask() const {
  const std::string entry = info().mask;
  return entry.empty() ? std::nullopt : std::optional(recorder->input(entry));
}

Value Module::operator()(const Values& inputs) { return inputs.at(0).recorder->call(*this, inputs); }

void Module::adopt(std::string name, std::shared_ptr<Module> module) {
  children_.push_back({std::move(name), std::move(module)});
}

Value Layer::forward(const Values& inputs) {
  return inputs.front().recorder->add_node(std::static_pointer_cast<const Layer>(shared_from_this()), inputs);
}

Value Sequential::forward(const Values& inputs) { return run_in_order(children(), inputs.front()); }

}  // namespace retort
