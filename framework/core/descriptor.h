#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>

namespace retort {

// An open file. Every error is a Failure that names the file and the cause.
class Descriptor {
 public:
  // `flags` are those of open(2).
  Descriptor(std::filesystem::path path, int flags);
  ~Descriptor();
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  int number() const { return number_; }

  void write(std::string_view bytes) const;
  void write_at(int64_t offset, std::string_view bytes) const;
  void sync() const;
  int64_t size() const;

  // Takes the file's lock until this object or its process ends. Without `wait`, false means it is taken.
  bool lock(bool wait) const;
  void unlock() const;

  // Throws for the call that has just set errno.
  [[noreturn]] void fail(std::string_view action) const;

 private:
  std::filesystem::path path_;
  int number_;
};

}  // namespace retort
