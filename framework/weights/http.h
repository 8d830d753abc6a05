#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/files.h"

// All that needs libcurl or OpenSSL. In a build without them, each function is a Mistake that says so.

namespace retort {

inline constexpr long kMostRedirects = 10;

struct HttpRequest {
  std::string url;
  std::string token{};  // Sent to this URL's host and port only, and never shown.
  long stall_seconds = 30;
};

struct HttpReply {
  long status = 0;
  std::map<std::string, std::string> headers;  // Names are in lower case.
};

// No complete answer came.
class Unreachable : public Failure {
 public:
  using Failure::Failure;
};

// Does not follow redirects.
HttpReply http_head(const HttpRequest& request);

// Follows redirects, shows progress, and passes the body on piece by piece unless the status is an error.
HttpReply http_get(const HttpRequest& request, const std::function<void(std::string_view)>& receive);

// In lower-case hexadecimal.
std::string sha256_of(const fs::path& file);

}  // namespace retort
