#pragma once

#include "core/transfer.h"
#include "data/dataset.h"

namespace retort {

// A batch that was made on the host, on `device`.
inline Batch send_all_to(c10::Device device, Batch batch) {
  for (auto& [name, tensor] : batch) {
    tensor = send_to(device, tensor);
  }
  return batch;
}

}  // namespace retort
