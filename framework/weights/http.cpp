#include "weights/http.h"

#if RETORT_HAS_DOWNLOADS

#include <curl/curl.h>
#include <openssl/sha.h>
#include <spdlog/fmt/ranges.h>

#include <array>
#include <chrono>

#include "core/environment.h"
#include "core/log.h"
#include "core/text.h"
#include "core/version.h"
#include "weights/shared_bytes.h"

namespace retort {
namespace {

using Clock = std::chrono::steady_clock;
using Receiver = std::function<void(std::string_view)>;

class Transfer {
 public:
  Transfer(const HttpRequest& request, Receiver receive) : url_(request.url), receive_(std::move(receive)) {
    set(CURLOPT_URL, url_.c_str());
    set(CURLOPT_PROTOCOLS_STR, url_.starts_with("https:") ? "https" : "http,https");
    set(CURLOPT_USERAGENT, fmt::format("retort/{}", retort_version()).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_FAILONERROR, 1L);
    set(CURLOPT_CONNECTTIMEOUT, request.stall_seconds);
    set(CURLOPT_LOW_SPEED_TIME, request.stall_seconds);
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_NOBODY, receive_ ? 0L : 1L);
    set(CURLOPT_FOLLOWLOCATION, receive_ ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, kMostRedirects);
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_ERRORBUFFER, error_.data());
    if (!request.token.empty()) {
      // libcurl drops this header when a redirect changes the host, port or protocol.
      headers_.reset(curl_slist_append(nullptr, ("Authorization: Bearer " + request.token).c_str()));
      set(CURLOPT_HTTPHEADER, headers_.get());
    }
    const std::string certificates = first_set({"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"});
    if (!certificates.empty()) {
      set(CURLOPT_CAINFO, certificates.c_str());
    }
  }

  HttpReply run() {
    const CURLcode code = curl_easy_perform(curl_.get());
    if (receiver_error_) {
      std::rethrow_exception(receiver_error_);
    }
    if (code != CURLE_OK && code != CURLE_HTTP_RETURNED_ERROR) {
      throw Unreachable(fmt::format("cannot download {}: {}", url_,
                                    error_[0] != '\0' ? error_.data() : curl_easy_strerror(code)));
    }
    HttpReply reply;
    curl_easy_getinfo(curl_.get(), CURLINFO_RESPONSE_CODE, &reply.status);
    for (curl_header* header = nullptr;
         (header = curl_easy_nextheader(curl_.get(), CURLH_HEADER, -1, header));) {
      reply.headers[lower_case(header->name)] = header->value;
    }
    return reply;
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_easy_setopt(curl_.get(), option, value);
  }

  // An exception must not pass through libcurl.
  static size_t on_body(char* data, size_t /*one*/, size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.receive_({data, size});
      transfer.show_progress(size);
      return size;
    } catch (...) {
      transfer.receiver_error_ = std::current_exception();
      return 0;
    }
  }

  void show_progress(size_t size) {
    received_ += static_cast<double>(size);
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    if (seconds < next_status_) {
      return;
    }
    next_status_ = seconds + 0.2;
    curl_off_t total = 0;
    curl_easy_getinfo(curl_.get(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &total);
    const double done = received_ / static_cast<double>(total);
    show_status(fmt::format("{:.1f} MB {}", received_ / 1e6,
                            total > 0 ? progress_bar(done, seconds / done - seconds) : ""));
  }

  std::string url_;
  Receiver receive_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl_{curl_easy_init(), curl_easy_cleanup};
  std::exception_ptr receiver_error_;
  Clock::time_point start_ = Clock::now();
  double next_status_ = 0.2;
  double received_ = 0;
};

}  // namespace

HttpReply http_head(const HttpRequest& request) { return Transfer(request, nullptr).run(); }

HttpReply http_get(const HttpRequest& request, const Receiver& receive) {
  return Transfer(request, receive).run();
}

std::string sha256_of(const fs::path& file) {
  const SharedBytes bytes = map_file(file);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.view.data()), bytes.view.size(), digest.data());
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace retort

#else

namespace retort {
namespace {

[[noreturn]] void refuse() {
  throw Mistake("downloads and checksums need libcurl and OpenSSL, which this build lacks",
                "install their development packages and build again, or use a local file");
}

}  // namespace

HttpReply http_head(const HttpRequest& /*request*/) { refuse(); }

HttpReply http_get(const HttpRequest& /*request*/, const std::function<void(std::string_view)>& /*receive*/) {
  refuse();
}

std::string sha256_of(const fs::path& /*file*/) { refuse(); }

}  // namespace retort

#endif
