#pragma once

#include <deque>
#include <vector>

#include "weights/shared_bytes.h"

namespace retort {

// An inert record of one pickled Python object. Values may be shared, and may form cycles.
struct PickleValue {
  enum class Kind : uint8_t {
    kOther,
    kInteger,    // `integer`
    kText,       // `text`, for bytes too
    kGlobal,     // The class or function `text` in `module`
    kSequence,   // `items`
    kMapping,    // `items` holds keys and values in turn
    kCall,       // `callable` with `arguments`
    kPersistent  // A reference to data outside the pickle, described by `arguments`
  };

  Kind kind = Kind::kOther;
  int64_t integer = 0;
  std::string_view text{};
  std::string_view module{};
  std::vector<const PickleValue*> items{};
  const PickleValue* callable = nullptr;
  const PickleValue* arguments = nullptr;
  const PickleValue* state = nullptr;  // An object's attributes.

  // The name of the class or function that this value calls, or "".
  std::string_view callee() const;

  // Each is a Mistake if the value is of another kind.
  int64_t as_integer() const;
  std::string_view as_text() const;
  const std::vector<const PickleValue*>& as_sequence() const;
  const PickleValue& at(size_t index) const;
  const PickleValue& argument(size_t index) const;
};

// One pickle of protocol 2 to 5, read as data: nothing in it is imported or called.
class Pickle {
 public:
  // Leaves `reader` after the pickle. Texts point into the reader's bytes.
  explicit Pickle(ByteReader& reader);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  const PickleValue& root() const { return *root_; }
  const std::deque<PickleValue>& all_values() const { return values_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace retort
