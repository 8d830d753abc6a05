#pragma once

#include <set>

#include "nn/derived_input.h"
#include "passes/rerun.h"

namespace retort {

// Numbers that a graph reads from the batch, under these entries.
using ScheduledEntries = std::map<std::string, const ScheduledNumber*>;

// What a stage runs models on besides its batch: the unlabelled samples, and its `inputs`.
class OtherInputs {
 public:
  // Finds a value that is named as in a loss.
  using Lookup = std::function<Value(const Located<std::string>&)>;

  OtherInputs(NamedList<std::shared_ptr<DerivedInput>> declared, Recorder& recorder, Lookup lookup)
      : declared_(std::move(declared)), recorder_(recorder), lookup_(std::move(lookup)) {}

  // What `plain`, a value of `model`, is when that is run on the input.
  Value run_on(const Located<std::string>& input, const std::string& model, Value plain);

  const ScheduledEntries& scheduled_entries() const { return scheduled_entries_; }

 private:
  const DerivedInput* find(const std::string& name) const;
  Value record(const std::string& name, const DerivedInput& input);

  NamedList<std::shared_ptr<DerivedInput>> declared_;
  Recorder& recorder_;
  Lookup lookup_;
  std::map<std::string, Value> recorded_;
  std::set<std::string> recording_;
  // By input, and by the value that it replaces.
  std::map<std::pair<std::string, ValueId>, Rerun> reruns_;
  ScheduledEntries scheduled_entries_;
};

}  // namespace retort
