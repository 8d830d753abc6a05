#include "nn/stack.h"

#include "nn/recorder.h"

namespace retort {

std::shared_ptr<Module> build_stack(const NamedList<std::shared_ptr<Adaptation>>& layers, Value input) {
  auto stack = std::make_shared<Sequential>();
  Recorder scratch({});
  Value probe = scratch.mirror(input);
  for (const auto& [given_name, layer, where] : layers) {
    if (layer->input) {
      throw Mistake(layer->input->where, "a layer of a stack takes the output of the one before it");
    }
    const std::string name = given_name.empty() ? std::to_string(stack->children().size()) : given_name;
    if (std::ranges::contains(stack->children(), name, &Module::Child::name)) {
      throw Mistake(where, fmt::format("two layers are called '{}'", name));
    }
    try {
      const std::shared_ptr<Module> module = layer->build(probe);
      stack->adopt(name, module);
      probe = (*module)(probe);
    } catch (const Mistake& mistake) {
      throw mistake.at(where);
    }
  }
  return stack;
}

}  // namespace retort
