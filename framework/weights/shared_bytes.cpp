#include "weights/shared_bytes.h"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>

#include "core/descriptor.h"

namespace retort {
namespace {

static_assert(std::endian::native == std::endian::little, "weights files are read in place");

std::string_view checked_range(std::string_view bytes, uint64_t offset, uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Mistake(
        fmt::format("it is truncated or damaged: {} bytes are expected at offset {}, but it ends at {}", size,
                    offset, bytes.size()));
  }
  return bytes.substr(offset, size);
}

Mistake system_mistake(const fs::path& path) {
  return unreadable(path, Mistake(std::generic_category().message(errno)));
}

}  // namespace

SharedBytes SharedBytes::slice(uint64_t offset, uint64_t size) const {
  return {checked_range(view, offset, size), owner};
}

SharedBytes SharedBytes::aligned_to(size_t width) const {
  return reinterpret_cast<uintptr_t>(view.data()) % width == 0 ? *this : share(std::string(view));
}

SharedBytes share(std::string bytes) {
  const auto owner = std::make_shared<std::string>(std::move(bytes));
  return {*owner, owner};
}

SharedBytes map_file(const fs::path& path) {
  if (::access(path.c_str(), R_OK) != 0) {
    throw errno == ENOENT ? missing_path(path) : system_mistake(path);
  }
  if (!fs::is_regular_file(path)) {
    throw unreadable(path, Mistake(fs::is_directory(path) ? "it is a folder" : "it is not a regular file"));
  }
  const Descriptor file(path, O_RDONLY);
  const auto size = static_cast<size_t>(::lseek(file.number(), 0, SEEK_END));
  if (size == 0) {
    return {};
  }
  void* start = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, file.number(), 0);
  if (start == MAP_FAILED) {
    throw system_mistake(path);
  }
  return {{static_cast<const char*>(start), size},
          std::shared_ptr<void>(start, [size](void* mapping) { ::munmap(mapping, size); })};
}

ByteReader::ByteReader(std::string_view bytes, uint64_t position) : bytes_(bytes) { take(position); }

std::string_view ByteReader::take(uint64_t size) {
  const std::string_view taken = checked_range(bytes_, position_, size);
  position_ += size;
  return taken;
}

std::string_view ByteReader::line() {
  const std::string_view text = take(std::min(bytes_.find('\n', position_), bytes_.size()) - position_);
  take(1);
  return text;
}

Mistake unreadable(const fs::path& path, const Mistake& cause) {
  const std::string opening = fmt::format("cannot read '{}': ", path.string());
  return std::string_view(cause.what()).starts_with(opening) ? cause : Mistake(opening + cause.what());
}

}  // namespace retort
