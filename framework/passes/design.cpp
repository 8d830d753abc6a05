#include "passes/design.h"

#include <c10/util/ScopeExit.h>

#include "config/differences.h"
#include "core/dotted_names.h"
#include "core/text.h"
#include "nn/opaque_model.h"
#include "nn/parameter_list.h"
#include "passes/hook_name.h"
#include "passes/opaque_hooks.h"
#include "passes/pruning.h"

namespace retort {
namespace {

bool has_child(const Module& parent, const std::string& name) {
  return std::ranges::contains(parent.children(), name, &Module::Child::name);
}

void check_declaration(const Model& model, const Named<std::shared_ptr<Adaptation>>& declared) {
  if (has_child(*model.root, declared.name)) {
    throw Mistake(declared.where,
                  fmt::format("{} already has a module '{}'; give the adaptation another name", model.name,
                              declared.name));
  }
  const auto earlier = model.adaptation_configs.find(declared.name);
  if (earlier == model.adaptation_configs.end()) {
    return;
  }
  for (const Difference& change :
       differences(resolved_keys(*earlier->second), resolved_keys(*declared.value))) {
    const bool is_sized_another_way =
        (change.path == "like" || std::ranges::contains(declared.value->size_keys(), change.path)) &&
        !change.is_replaced;
    if (change.path != "input" && !is_sized_another_way) {
      throw Mistake(declared.where,
                    fmt::format("an earlier stage made '{}' with {} {}, not {}", declared.name, change.path,
                                change.before, change.after),
                    "the same name means the same trained adaptation; give a new one a new name");
    }
  }
}

}  // namespace

void Redesign::declare(Keys& keys) {
  keys.optional("sequential", sequential, "run only these modules, in this order; +name is an adaptation");
  keys.optional("adaptations", adaptations, "modules to add, in `sequential` or as side branches");
}

Design::Design(Models models, std::map<std::string, Redesign> redesigns, NamedTensors example,
               NamedList<std::shared_ptr<DerivedInput>> inputs)
    : models_(std::move(models)),
      redesigns_(std::move(redesigns)),
      recorder_(std::move(example)),
      other_inputs_(std::move(inputs), recorder_, std::bind_front(&Design::value, this)) {
  for (const auto& [name, redesign] : redesigns_) {
    for (const auto& declared : redesign.adaptations) {
      check_declaration(require_model(models_, name), declared);
    }
  }
}

Value Design::value(const Located<std::string>& name) {
  try {
    if (name.value == "labels") {
      return recorder_.input(name.value);
    }
    const auto [model, path] = split_model_name(name.value);
    return path.starts_with('(') ? hook_on_other_input(require_model(models_, model), path, name.where)
                                 : hook(require_model(models_, model), path, name.where);
  } catch (const Mistake& mistake) {
    throw mistake.at(name.where);
  }
}

Value Design::parameters(const Located<std::string>& name) {
  const auto [model, path] = split_model_name(name.value);
  Module& module = *require_model(models_, model, name.where).find(path, name.where).module;
  if (parameters_of(module).empty()) {
    throw Mistake(name.where, fmt::format("{} has no parameters", name.value));
  }
  return recorder_.add_node(std::make_shared<ParameterList>(module), {recorder_.input("inputs")},
                            name.value + "@parameters", &module);
}

Value Design::output(Model& model) {
  if (!outputs_.contains(model.name)) {
    recorder_.name_modules(model.name, *model.root);
    const auto& steps = redesigns_[model.name].sequential;
    outputs_[model.name] = steps.empty() ? (*model.root)(input(model)) : run_sequential(model, steps);
  }
  return outputs_.at(model.name);
}

void Design::attach_adaptations(Model& model) {
  output(model);
  for (const auto& declared : redesigns_[model.name].adaptations) {
    attach_side_branch(model, declared.name);
    if (!attached_.contains(join_path(model.name, declared.name))) {
      throw Mistake(declared.where, fmt::format("the adaptation '{}' has no place", declared.name),
                    fmt::format("put +{} in `sequential`, or give it an `input`", declared.name));
    }
  }
}

Graph Design::graph_for(const Values& outputs) const {
  Graph graph = recorder_.graph();
  std::ranges::transform(outputs, std::back_inserter(graph.outputs), &Value::id);
  return prune(graph);
}

Value Design::input(const Model& model) {
  if (!inputs_.contains(model.name)) {
    const Value shared = recorder_.input("inputs");
    const std::shared_ptr<Layer> layer = model.input.layer_for(recorder_.example());
    inputs_[model.name] = layer ? recorder_.add_node(layer, {shared}, model.name + "@input") : shared;
  }
  return inputs_.at(model.name);
}

Value Design::hook(Model& model, const std::string& path, const Location& where) {
  const HookName name = parse_hook_name(path);
  const Value model_output = output(model);
  if (name.module.empty()) {
    return name.wants_input ? input(model) : model_output;
  }
  const std::string head = split(name.module, '.').front();
  if (as_opaque(*model.root) != nullptr && !adaptation(model, head)) {
    return {&recorder_, find_opaque_output(recorder_.graph(), model, name)};
  }
  attach_side_branch(model, head);
  const std::vector<Recorder::Call> calls = recorder_.calls(*model.find(name.module, where).module);
  const std::string full_name = join_path(model.name, name.module);
  if (calls.empty()) {
    throw Mistake(fmt::format("{} does not run in this stage, so it has no value", full_name),
                  "a hooked module must be in `sequential` as a whole, or lie inside a module that is");
  }
  const Recorder::Call& call = calls[name.call_among(calls.size(), full_name)];
  return {&recorder_, name.wants_input ? call.input : call.output};
}

Value Design::hook_on_other_input(Model& model, const std::string& path, const Location& where) {
  const size_t end = path.find(')');
  const std::string rest = end != std::string::npos ? path.substr(end + 1) : "(";
  if (!rest.empty() && !rest.starts_with('.') && !rest.starts_with('@')) {
    throw Mistake(
        "a model on another input is written as in student(unlabelled) or student(unlabelled).layer2");
  }
  const Value plain = hook(model, rest.substr(rest.starts_with('.') ? 1 : 0), where);
  return other_inputs_.run_on({path.substr(1, end - 1), where}, model.name, plain);
}

Value Design::run_sequential(Model& model, const std::vector<Located<std::string>>& steps) {
  check_can_be_redesigned(model, steps.front().where);
  Value value = input(model);
  for (const auto& [step, where] : steps) {
    try {
      const bool marked = step.starts_with('+');
      const std::string name = marked ? step.substr(1) : step;
      if (name.empty()) {
        throw Mistake("this step names no module");
      }
      const std::shared_ptr<Adaptation> config = adaptation(model, name);
      if (marked && !config) {
        std::vector<std::string> names;
        std::ranges::transform(redesigns_[model.name].adaptations, std::back_inserter(names),
                               &Named<std::shared_ptr<Adaptation>>::name);
        throw Mistake(fmt::format("{} has no adaptation '{}'", model.name, name), suggest(name, names));
      }
      if (config && !marked) {
        throw Mistake(fmt::format("'{0}' is an adaptation, so write +{0}", name));
      }
      if (config && config->input) {
        throw Mistake(fmt::format(
            "'{}' has an `input`, which makes it a side branch and no part of `sequential`", name));
      }
      value = config ? run_adaptation(model, name, value) : (*model.find(name, where).module)(value);
    } catch (const Mistake& mistake) {
      throw mistake.at(where);
    }
  }
  return value;
}

void Design::attach_side_branch(Model& model, const std::string& name) {
  const std::shared_ptr<Adaptation> config = adaptation(model, name);
  const std::string full_name = join_path(model.name, name);
  if (!config || !config->input || attached_.contains(full_name)) {
    return;
  }
  run_adaptation(model, name, value_near(model, name, *config->input));
}

// A value that one of the model's adaptations names, where the model's own need not start with its name.
Value Design::value_near(Model& model, const std::string& adaptation_name, const Located<std::string>& name) {
  const std::string full_name = join_path(model.name, adaptation_name);
  if (!attaching_.insert(full_name).second) {
    throw Mistake(name.where, fmt::format("the input of {} depends on its own output", full_name));
  }
  const auto done = c10::make_scope_exit([&] { attaching_.erase(full_name); });
  const std::string head = split_model_name(name.value).first;
  const bool names_a_model =
      find_model(models_, head) != nullptr && !has_child(*model.root, head) && !adaptation(model, head);
  return value({names_a_model ? name.value : join_path(model.name, name.value), name.where});
}

Value Design::run_adaptation(Model& model, const std::string& name, Value input) {
  const std::shared_ptr<Adaptation> config = adaptation(model, name);
  try {
    if (config->like && resolved_keys(*config).find(config->size_keys().front()) == nullptr) {
      config->size_like(value_near(model, name, *config->like));
    }
    if (!has_child(*model.adaptations, name)) {
      check_hides_no_output(recorder_.graph(), model, name);
      const std::shared_ptr<Module> fresh = config->build(input);
      initialize_modules(*fresh, model.init_key.child(name));
      model.adaptations->adopt(name, fresh);
    }
    model.adaptation_configs[name] = config;
    Module& module = *model.find(name).module;
    recorder_.name_modules(join_path(model.name, name), module);
    const Value result = module(input);
    attached_.insert(join_path(model.name, name));
    return result;
  } catch (const Mistake& mistake) {
    throw mistake.at(config->where);
  }
}

// As this stage declares it, or else as an earlier one did.
std::shared_ptr<Adaptation> Design::adaptation(const Model& model, const std::string& name) {
  if (const auto* declared = find_named(redesigns_[model.name].adaptations, name)) {
    return declared->value;
  }
  const auto earlier = model.adaptation_configs.find(name);
  return earlier != model.adaptation_configs.end() ? earlier->second : nullptr;
}

}  // namespace retort
