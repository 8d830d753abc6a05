#include "tests/support/http_server.h"

#include <netinet/in.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <sstream>
#include <system_error>

namespace retort::testing {
namespace {

// Empty once the client has gone.
std::string receive_some(int connection) {
  std::array<char, 4096> buffer{};
  return {buffer.data(),
          static_cast<size_t>(std::max<ssize_t>(0, ::recv(connection, buffer.data(), buffer.size(), 0)))};
}

}  // namespace

HttpServer::HttpServer() : listener_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  ::setenv("no_proxy", "127.0.0.1", 1);
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(listener_, generic, size) != 0 || ::listen(listener_, SOMAXCONN) != 0 ||
      ::getsockname(listener_, generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot start the test server");
  }
  port_ = ntohs(address.sin_port);
  thread_ = std::thread([this] {
    for (int connection = 0; (connection = ::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
      answer(connection);
      ::close(connection);
    }
  });
}

HttpServer::~HttpServer() {
  ::shutdown(listener_, SHUT_RDWR);
  thread_.join();
  ::close(listener_);
}

std::string HttpServer::serve(const std::string& path, Response response) {
  const std::scoped_lock lock(mutex_);
  responses_[path] = std::move(response);
  return url(path);
}

std::string HttpServer::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}{}", port_, path);
}

std::vector<HttpServer::Request> HttpServer::requests() const {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

HttpServer::Response HttpServer::respond_to(const Request& request) {
  const std::scoped_lock lock(mutex_);
  requests_.push_back(request);
  const auto found = responses_.find(request.path);
  return found != responses_.end() ? found->second : Response{.status = 404};
}

void HttpServer::answer(int connection) {
  Request request;
  while (!request.text.ends_with("\r\n\r\n")) {
    const std::string piece = receive_some(connection);
    if (piece.empty()) {
      return;
    }
    request.text += piece;
  }
  std::istringstream(request.text) >> request.method >> request.path;
  const Response response = respond_to(request);

  std::string text = fmt::format("HTTP/1.1 {} Test\r\nConnection: close\r\nContent-Length: {}\r\n",
                                 response.status, response.body.size());
  for (const auto& [name, value] : response.headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  text += "\r\n";
  if (request.method != "HEAD") {
    text += response.body.substr(0, response.cut_after.value_or(std::string::npos));
  }
  ::send(connection, text.data(), text.size(), MSG_NOSIGNAL);
  if (response.stalls) {
    receive_some(connection);
  }
}

}  // namespace retort::testing
