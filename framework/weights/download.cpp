#include "weights/download.h"

#include <c10/util/ScopeExit.h>
#include <fcntl.h>

#include "core/descriptor.h"
#include "core/log.h"
#include "core/text.h"

namespace retort {
namespace {

fs::path hidden_beside(const fs::path& file, std::string_view suffix) {
  return file.parent_path() / fmt::format(".{}.{}", file.filename().string(), suffix);
}

bool is_present(const fs::path& file, const std::string& sha256) {
  std::error_code ignored;
  return fs::exists(file, ignored) && (sha256.empty() || sha256_of(file) == lower_case(sha256));
}

void check_sha256(const fs::path& file, const std::string& sha256, const std::string& origin) {
  if (const std::string actual = sha256.empty() ? "" : sha256_of(file); actual != lower_case(sha256)) {
    throw Mistake(fmt::format("{} has the SHA-256 checksum {}, not {}", origin, actual, sha256));
  }
}

void fetch(const HttpRequest& request, const fs::path& into) {
  const Descriptor file(into, O_WRONLY | O_CREAT | O_TRUNC);
  const long status = http_get(request, [&](std::string_view piece) { file.write(piece); }).status;
  const std::string refusal = fmt::format("cannot download {}: the server answered {}", request.url, status);
  if (status >= 500 || status == 429) {
    throw Unreachable(refusal);
  }
  if (status != 200) {
    throw Mistake(refusal);
  }
  file.sync();
}

}  // namespace

void download(const std::string& url, const fs::path& destination, const std::string& sha256) {
  download(HttpRequest{url}, destination, sha256, hidden_beside(destination, "lock"));
}

void download(const HttpRequest& request, const fs::path& destination, const std::string& sha256,
              const fs::path& lock_file) {
  if (is_present(destination, sha256)) {
    return;
  }
  create_parent_folders(destination);
  create_parent_folders(lock_file);
  const Descriptor lock(lock_file, O_RDWR | O_CREAT);
  if (!lock.lock(/*wait=*/false)) {
    log_info("Waiting for another process to download {}", request.url);
    lock.lock(/*wait=*/true);
  }
  if (is_present(destination, sha256)) {
    return;
  }
  log_info("Downloading {}", request.url);
  const fs::path partial = hidden_beside(destination, "partial");
  const auto cleanup = c10::make_scope_exit([&] {
    std::error_code ignored;
    fs::remove(partial, ignored);
  });
  fetch(request, partial);
  check_sha256(partial, sha256, request.url);
  rename_durably(partial, destination);
}

void check_sha256(const fs::path& file, const std::string& sha256) {
  check_sha256(file, sha256, fmt::format("'{}'", file.string()));
}

void create_parent_folders(const fs::path& file) {
  std::error_code error;
  fs::create_directories(fs::absolute(file).parent_path(), error);
  if (error) {
    throw Failure(fmt::format("cannot create '{}': {}", file.parent_path().string(), error.message()));
  }
}

}  // namespace retort
