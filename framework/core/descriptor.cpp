#include "core/descriptor.h"

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/error.h"

namespace retort {

Descriptor::Descriptor(std::filesystem::path path, int flags)
    : path_(std::move(path)), number_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (number_ < 0) {
    fail("open");
  }
}

Descriptor::~Descriptor() { ::close(number_); }

void Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(number_, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno != EINTR) {
      fail("write");
    }
  }
}

void Descriptor::write_at(int64_t offset, std::string_view bytes) const {
  if (::lseek(number_, offset, SEEK_SET) < 0) {
    fail("write");
  }
  write(bytes);
}

int64_t Descriptor::size() const {
  const off_t end = ::lseek(number_, 0, SEEK_END);
  if (end < 0) {
    fail("read");
  }
  return end;
}

void Descriptor::sync() const {
  // Some network file systems cannot sync a folder, and answer EINVAL.
  if (::fsync(number_) != 0 && errno != EINVAL) {
    fail("write");
  }
}

bool Descriptor::lock(bool wait) const {
  while (::flock(number_, wait ? LOCK_EX : LOCK_EX | LOCK_NB) != 0) {
    if (errno == EWOULDBLOCK) {
      return false;
    }
    if (errno != EINTR) {
      fail("lock");
    }
  }
  return true;
}

void Descriptor::unlock() const { ::flock(number_, LOCK_UN); }

void Descriptor::fail(std::string_view action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Failure(fmt::format("cannot {} '{}': {}", action, path_.string(), cause));
}

}  // namespace retort
