#include "train/store/growing_map.h"

#include <sys/mman.h>

#include <bit>

namespace retort {

GrowingMap::~GrowingMap() {
  if (start_ != nullptr) {
    ::munmap(start_, reserved_);
  }
}

void GrowingMap::refresh() {
  const auto size = static_cast<size_t>(file_.size());
  if (size > reserved_) {
    const size_t wanted = std::bit_ceil(size);
    void* moved = start_ == nullptr ? ::mmap(nullptr, wanted, PROT_READ, MAP_SHARED, file_.number(), 0)
                                    : ::mremap(start_, reserved_, wanted, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) {
      file_.fail("map");
    }
    start_ = moved;
    reserved_ = wanted;
  }
  size_ = size;
}

}  // namespace retort
