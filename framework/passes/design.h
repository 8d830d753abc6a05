#pragma once

#include <set>

#include "nn/model.h"
#include "passes/other_inputs.h"

namespace retort {

// How one stage rearranges one model.
struct Redesign {
  std::vector<Located<std::string>> sequential;
  NamedList<std::shared_ptr<Adaptation>> adaptations;

  void declare(Keys& keys);
};

// The models as one stage arranges them, in one graph. A model or side branch is recorded when one of its
// values is first named, so naming a value is all that a hook is.
class Design {
 public:
  Design(Models models, std::map<std::string, Redesign> redesigns, NamedTensors example,
         NamedList<std::shared_ptr<DerivedInput>> inputs = {});

  // "labels", "student", "student.layer2", "student.fc@input", or one call: "student.layer1.0.relu#1". On
  // another input: "student(unlabelled).layer2".
  Value value(const Located<std::string>& name);
  // The ParameterList of a model or module.
  Value parameters(const Located<std::string>& name);

  // The model's output under this design.
  Value output(Model& model);

  // Records each side branch that the stage declares, and checks that every adaptation has a place.
  void attach_adaptations(Model& model);

  // The graph that computes just `outputs`.
  Graph graph_for(const Values& outputs) const;
  const Recorder& recorder() const { return recorder_; }
  const ScheduledEntries& scheduled_entries() const { return other_inputs_.scheduled_entries(); }

 private:
  Value input(const Model& model);
  Value hook(Model& model, const std::string& path, const Location& where);
  Value hook_on_other_input(Model& model, const std::string& path, const Location& where);
  Value run_sequential(Model& model, const std::vector<Located<std::string>>& steps);
  void attach_side_branch(Model& model, const std::string& name);
  Value value_near(Model& model, const std::string& adaptation_name, const Located<std::string>& name);
  Value run_adaptation(Model& model, const std::string& name, Value input);
  std::shared_ptr<Adaptation> adaptation(const Model& model, const std::string& name);

  Models models_;
  std::map<std::string, Redesign> redesigns_;
  Recorder recorder_;
  OtherInputs other_inputs_;
  std::map<std::string, Value> inputs_;
  std::map<std::string, Value> outputs_;
  std::set<std::string> attached_;
  std::set<std::string> attaching_;
};

}  // namespace retort
