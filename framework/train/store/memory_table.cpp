#include "train/store/memory_table.h"

#include <spdlog/fmt/fmt.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

namespace retort {
namespace {

// Each process makes a file in memory, and all take the first one that they can reach through /proc.
class SharedFile {
 public:
  explicit SharedFile(const ProcessGroup& group)
      : name_(group.broadcast(
            fmt::format("retort-{:08x}{:08x}", std::random_device()(), std::random_device()()))),
        own_(::memfd_create(name_.c_str(), MFD_CLOEXEC)),
        path_(fmt::format("/proc/self/fd/{}", own_)) {
    const std::vector<int64_t> processes = group.gather(::getpid());
    const std::vector<int64_t> descriptors = group.gather(own_);
    for (int64_t rank = group.rank(); rank-- > 0;) {
      // On another machine those numbers mean some other file, which the name tells apart.
      const fs::path candidate = fmt::format("/proc/{}/fd/{}", processes[rank], descriptors[rank]);
      std::error_code ignored;
      path_ = fs::read_symlink(candidate, ignored).string().contains(name_) ? candidate : path_;
    }
  }
  ~SharedFile() { ::close(own_); }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;

  const fs::path& path() const { return path_; }

 private:
  std::string name_;
  int own_;
  fs::path path_;
};

}  // namespace

std::unique_ptr<RowTable> make_memory_table(const ProcessGroup& group, uint64_t identity, int64_t width,
                                            int64_t max_bytes) {
  const SharedFile keys(group);
  const SharedFile rows(group);
  auto table = std::make_unique<RowTable>(TableFiles{keys.path(), rows.path(), keys.path()}, identity, width,
                                          max_bytes);
  group.wait_for_all();  // The paths end with this function.
  return table;
}

}  // namespace retort
