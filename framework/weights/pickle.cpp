#include "weights/pickle.h"

#include <spdlog/fmt/fmt.h>

#include <map>

namespace retort {
namespace {

using Kind = PickleValue::Kind;

// A tensor takes about 30. An opcode makes at most one value, so this bounds memory too.
constexpr int64_t kMostOpcodes = 5'000'000;

// As in Python's pickle module.
// clang-format off
enum Opcode : uint8_t {
  kMark = '(', kStop = '.', kPop = '0', kPopMark = '1', kProto = 0x80, kFrame = 0x95,
  kNone = 'N', kNewTrue = 0x88, kNewFalse = 0x89, kBinFloat = 'G', kInt = 'I', kLong = 'L',
  kBinInt = 'J', kBinInt1 = 'K', kBinInt2 = 'M', kLong1 = 0x8a, kLong4 = 0x8b,
  kShortBinString = 'U', kShortBinBytes = 'C', kShortBinUnicode = 0x8c,
  kBinString = 'T', kBinBytes = 'B', kBinUnicode = 'X',
  kBinUnicode8 = 0x8d, kBinBytes8 = 0x8e, kByteArray8 = 0x96,
  kEmptyTuple = ')', kTuple = 't', kTuple1 = 0x85, kTuple2 = 0x86, kTuple3 = 0x87,
  kEmptyList = ']', kAppend = 'a', kAppends = 'e', kEmptySet = 0x8f, kAddItems = 0x90, kFrozenSet = 0x91,
  kEmptyDict = '}', kSetItem = 's', kSetItems = 'u',
  kGlobal = 'c', kStackGlobal = 0x93, kReduce = 'R', kNewObj = 0x81, kNewObjEx = 0x92, kObj = 'o',
  kBuild = 'b', kBinPersId = 'Q',
  kBinPut = 'q', kLongBinPut = 'r', kMemoize = 0x94, kBinGet = 'h', kLongBinGet = 'j',
};
// clang-format on

void require(bool holds) {
  if (!holds) {
    throw Mistake("its pickle is damaged");
  }
}

class Machine {
 public:
  Machine(ByteReader& reader, std::deque<PickleValue>& values) : reader_(reader), values_(values) {}

  const PickleValue* run() {
    for (int64_t count = 0; count < kMostOpcodes; ++count) {
      const auto opcode = reader_.number<uint8_t>();
      if (opcode == kStop) {
        return pop();
      }
      execute(opcode);
    }
    throw Mistake(fmt::format("its pickle is longer than the limit of {} instructions", kMostOpcodes));
  }

 private:
  void execute(uint8_t opcode) {
    // clang-format off
    switch (opcode) {
      case kProto: require(reader_.number<uint8_t>() <= 5); return;
      case kFrame: reader_.take(8); return;
      case kMark: marks_.push_back(stack_.size()); return;
      case kPop: pop(); return;
      case kPopMark: pop_items(since_mark()); return;
      case kNone: case kNewTrue: case kNewFalse: push({}); return;
      case kBinFloat: reader_.take(8); push({}); return;
      case kInt: case kLong: reader_.line(); push({}); return;
      case kBinInt: push_integer<int32_t>(); return;
      case kBinInt1: push_integer<uint8_t>(); return;
      case kBinInt2: push_integer<uint16_t>(); return;
      case kLong1: push_long(counted<uint8_t>()); return;
      case kLong4: push_long(counted<uint32_t>()); return;
      case kShortBinString: case kShortBinBytes: case kShortBinUnicode: push_text(counted<uint8_t>()); return;
      case kBinString: case kBinBytes: case kBinUnicode: push_text(counted<uint32_t>()); return;
      case kBinUnicode8: case kBinBytes8: case kByteArray8: push_text(counted<uint64_t>()); return;
      case kEmptyTuple: case kEmptyList: case kEmptySet: push_sequence(0); return;
      case kTuple1: case kTuple2: case kTuple3: push_sequence(opcode - kTuple1 + 1); return;
      case kTuple: case kFrozenSet: case kObj: push_sequence(since_mark()); return;
      case kAppend: extend(1, Kind::kSequence); return;
      case kAppends: case kAddItems: extend(since_mark(), Kind::kSequence); return;
      case kEmptyDict: push({.kind = Kind::kMapping}); return;
      case kSetItem: extend(2, Kind::kMapping); return;
      case kSetItems: extend(since_mark(), Kind::kMapping); return;
      case kGlobal: push_global_by_lines(); return;
      case kStackGlobal: push_global_from_stack(); return;
      case kNewObjEx: pop(); push_call(); return;
      case kReduce: case kNewObj: push_call(); return;
      case kBuild: set_state(); return;
      case kBinPersId: push({.kind = Kind::kPersistent, .arguments = pop()}); return;
      case kBinPut: remember(reader_.number<uint8_t>()); return;
      case kLongBinPut: remember(reader_.number<uint32_t>()); return;
      case kMemoize: remember(memo_.size()); return;
      case kBinGet: recall(reader_.number<uint8_t>()); return;
      case kLongBinGet: recall(reader_.number<uint32_t>()); return;
      default: throw Mistake(fmt::format("its pickle is damaged: it has the unknown instruction {:#04x}", opcode));
    }
    // clang-format on
  }

  template <class Length>
  std::string_view counted() {
    return reader_.take(reader_.number<Length>());
  }

  void push(PickleValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  void push_text(std::string_view text) { push({.kind = Kind::kText, .text = text}); }
  void push_sequence(size_t count) { push({.kind = Kind::kSequence, .items = pop_items(count)}); }

  template <class T>
  void push_integer() {
    push({.kind = Kind::kInteger, .integer = reader_.number<T>()});
  }

  // One too wide for 64 bits is kept as its bytes.
  void push_long(std::string_view bytes) {
    if (bytes.size() > sizeof(int64_t)) {
      push_text(bytes);
      return;
    }
    int64_t integer = !bytes.empty() && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&integer, bytes.data(), bytes.size());
    push({.kind = Kind::kInteger, .integer = integer});
  }

  void push_global_by_lines() {
    const std::string_view module = reader_.line();
    push({.kind = Kind::kGlobal, .text = reader_.line(), .module = module});
  }

  void push_global_from_stack() {
    const std::string_view name = pop()->as_text();
    push({.kind = Kind::kGlobal, .text = name, .module = pop()->as_text()});
  }

  void push_call() {
    const PickleValue* arguments = pop();
    push({.kind = Kind::kCall, .callable = pop(), .arguments = arguments});
  }

  void set_state() {
    const PickleValue* state = pop();
    top()->state = state;
  }

  // An object that is given items, such as an OrderedDict, becomes a plain container.
  void extend(size_t count, Kind kind) {
    const std::vector<const PickleValue*> items = pop_items(count);
    PickleValue& container = *top();
    container.kind = kind;
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void remember(size_t slot) { memo_[slot] = top(); }

  void recall(size_t slot) {
    require(memo_.contains(slot));
    stack_.push_back(memo_[slot]);
  }

  PickleValue* top() const {
    require(!stack_.empty());
    return stack_.back();
  }

  const PickleValue* pop() {
    const PickleValue* value = top();
    stack_.pop_back();
    return value;
  }

  std::vector<const PickleValue*> pop_items(size_t count) {
    require(count <= stack_.size());
    std::vector<const PickleValue*> items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  size_t since_mark() {
    require(!marks_.empty() && marks_.back() <= stack_.size());
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }

  ByteReader& reader_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::map<size_t, PickleValue*> memo_;
};

}  // namespace

std::string_view PickleValue::callee() const { return callable != nullptr ? callable->text : ""; }

int64_t PickleValue::as_integer() const {
  require(kind == Kind::kInteger);
  return integer;
}

std::string_view PickleValue::as_text() const {
  require(kind == Kind::kText);
  return text;
}

const std::vector<const PickleValue*>& PickleValue::as_sequence() const {
  require(kind == Kind::kSequence);
  return items;
}

const PickleValue& PickleValue::at(size_t index) const {
  require(index < as_sequence().size());
  return *items[index];
}

const PickleValue& PickleValue::argument(size_t index) const {
  require(arguments != nullptr);
  return arguments->at(index);
}

Pickle::Pickle(ByteReader& reader) : root_(Machine(reader, values_).run()) {}

}  // namespace retort
