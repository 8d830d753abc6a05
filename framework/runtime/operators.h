#pragma once

#include <ATen/core/dispatch/Dispatcher.h>

// For LibTorch's operators that have no C++ functions, only entries in the dispatcher.
namespace retort {

inline c10::OperatorHandle find_operator(const char* name, const char* overload = "") {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
}

inline c10::IValue call_operator(const c10::OperatorHandle& handle, torch::jit::Stack arguments) {
  handle.callBoxed(arguments);
  return arguments.front();
}

}  // namespace retort
