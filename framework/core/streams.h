#pragma once

#include <c10/core/StreamGuard.h>

namespace retort {

// A GPU's streams beside the default one, by their use. A process has one GPU.
enum class Lane : uint8_t { kCopying, kStep, kTeachers, kEvenWeightGradients, kOddWeightGradients };

c10::Stream stream_of(c10::Device gpu, Lane lane);
c10::Stream current_stream(c10::Device gpu);

// Holds back the later work of `waiting`, and not the host, until `other` has done what it has now.
void wait_for_stream(c10::Stream waiting, c10::Stream other);

// Holds back the host until every stream has done what it has now.
void wait_for_device(c10::Device device);

// Work that follows what the current stream has now, and runs beside what that gets later. On a CPU, all
// simply runs in turn.
class Branch {
 public:
  Branch(c10::Device device, Lane lane);

  // While the result lives, this thread's work goes to the branch.
  c10::OptionalStreamGuard enter() const { return c10::OptionalStreamGuard(stream_); }
  // The current stream's later work follows the branch's.
  void join() const;

 private:
  std::optional<c10::Stream> stream_;
};

}  // namespace retort
