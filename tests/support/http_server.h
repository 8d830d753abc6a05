#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace retort::testing {

// A web server on a free port of 127.0.0.1. Paths that it was not given are answered with 404.
class HttpServer {
 public:
  struct Response {
    std::string body{};
    int status = 200;
    std::map<std::string, std::string> headers{};
    std::optional<size_t> cut_after{};  // Bytes of the body to send, if not all.
    bool stalls = false;                // Keeps the connection open until the client gives up.
  };

  struct Request {
    std::string method;
    std::string path;
    std::string text;  // With all its headers.
  };

  HttpServer();
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  // Answers `path`, which starts with '/', from now on. Returns its URL.
  std::string serve(const std::string& path, Response response);
  std::string url(const std::string& path = {}) const;
  std::vector<Request> requests() const;

 private:
  void answer(int connection);
  Response respond_to(const Request& request);

  int listener_;
  int port_ = 0;
  mutable std::mutex mutex_;
  std::map<std::string, Response> responses_;
  std::vector<Request> requests_;
  std::thread thread_;
};

}  // namespace retort::testing
