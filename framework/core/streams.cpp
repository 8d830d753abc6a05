#include "core/streams.h"

#include <c10/core/Event.h>

#include <vector>

namespace retort {

c10::Stream stream_of(c10::Device gpu, Lane lane) {
  static const std::vector<c10::Stream> kStreams = [&] {
    const c10::impl::VirtualGuardImpl pool(gpu.type());
    std::vector<c10::Stream> streams;
    for (int index = 0; index <= static_cast<int>(Lane::kOddWeightGradients); ++index) {
      streams.push_back(pool.getStreamFromGlobalPool(gpu));
    }
    return streams;
  }();
  return kStreams[static_cast<size_t>(lane)];
}

c10::Stream current_stream(c10::Device gpu) { return c10::impl::VirtualGuardImpl(gpu.type()).getStream(gpu); }

void wait_for_stream(c10::Stream waiting, c10::Stream other) {
  if (waiting != other) {
    c10::Event done(other.device_type());
    done.record(other);
    done.block(waiting);
  }
}

void wait_for_device(c10::Device device) {
  if (!device.is_cpu()) {
    c10::impl::VirtualGuardImpl(device.type()).synchronizeDevice(device.index());
  }
}

Branch::Branch(c10::Device device, Lane lane) {
  if (!device.is_cpu()) {
    stream_ = stream_of(device, lane);
    wait_for_stream(*stream_, current_stream(device));
  }
}

void Branch::join() const {
  if (stream_) {
    wait_for_stream(current_stream(stream_->device()), *stream_);
  }
}

}  // namespace retort
