#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/codec.h"

namespace retort {

// Receives the declarations of a struct or component, and either fills its fields from a config or
// describes them:
//
//   void declare(Keys& keys) {
//     keys.required("lr", lr, "learning rate").at_least(0);
//     keys.optional("momentum", momentum, "momentum factor");  // The field's value is the default.
//   }
//
// A field is any type with a Codec. Reading never throws: mistakes are gathered.
class Keys {
 public:
  // Rules for one key. On a list, those about values apply to each item.
  class Rules {
   public:
    Rules(Keys& keys, const ConfigNode* node) : keys_(keys), node_(node) {}

    Rules& at_least(double bound);
    Rules& above(double bound);
    Rules& at_most(double bound);
    Rules& below(double bound);
    Rules& one_of(const std::vector<std::string>& choices);
    Rules& length(size_t items);

   private:
    Rules& bounded(std::string_view relation, double bound, bool (*holds)(double, double));
    std::vector<const ConfigNode*> items() const;

    Keys& keys_;
    const ConfigNode* node_;
  };

  template <class T>
  Rules optional(std::string_view name, T& field, std::string_view help) {
    return bind(name, field, help, false);
  }

  template <class T>
  Rules required(std::string_view name, T& field, std::string_view help) {
    return bind(name, field, help, true);
  }

  // A rule across keys, reported at `key`. It is skipped once this map has another mistake.
  void check(bool holds, std::string_view key, const std::string& message);

  bool given(std::string_view name) const;
  // The key's place if it is given, and otherwise the map's.
  Location where(std::string_view name = {}) const;

 private:
  friend void read_keys(const ConfigNode& node, Mistakes& mistakes, const Declaration& declaration);
  friend std::vector<KeyInfo> describe_keys(const Declaration& declaration);

  Keys(const ConfigNode* node, Mistakes* mistakes);

  template <class T>
  Rules bind(std::string_view name, T& field, std::string_view help, bool is_required) {
    const ConfigNode* value = note(name, help, is_required);
    if (node_ == nullptr) {
      Codec<T>::describe(field, declared_.back());
    } else if (value != nullptr &&
               !mistakes_->attempt(value->where, [&] { Codec<T>::read(*value, field, *mistakes_); })) {
      value = nullptr;
    }
    return {*this, value};
  }

  const ConfigNode* note(std::string_view name, std::string_view help, bool is_required);
  void report_unknown_and_missing();

  const ConfigNode* node_;  // Null while describing.
  Mistakes* mistakes_;
  size_t earlier_mistakes_;
  bool lacks_required_ = false;
  std::vector<KeyInfo> declared_;
};

}  // namespace retort
