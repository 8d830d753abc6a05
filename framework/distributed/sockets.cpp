#include "distributed/sockets.h"

#include <c10/util/ScopeExit.h>
#include <netdb.h>
#include <netinet/in.h>
#include <spdlog/fmt/fmt.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "core/error.h"

namespace retort {

Listener listen_on_loopback(int64_t port) {
  sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  const int descriptor = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const int yes = 1;
  if (::setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      ::bind(descriptor, generic, length) != 0 || ::listen(descriptor, SOMAXCONN) != 0 ||
      ::getsockname(descriptor, generic, &length) != 0) {
    throw Failure(fmt::format("cannot listen on {}:{}: {}", kLoopback, port, std::strerror(errno)));
  }
  return {descriptor, ntohs(address.sin_port)};
}

std::string own_address_towards(const std::string& host) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_DGRAM;
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), "1", &hints, &found); error != 0) {
    throw Mistake(fmt::format("cannot find the master address '{}': {}", host, ::gai_strerror(error)));
  }
  const int descriptor = ::socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const auto release = c10::make_scope_exit([&] {
    ::close(descriptor);
    ::freeaddrinfo(found);
  });
  sockaddr_storage storage{};
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  socklen_t length = sizeof storage;
  std::array<char, NI_MAXHOST> text{};
  if (::connect(descriptor, found->ai_addr, found->ai_addrlen) != 0 ||
      ::getsockname(descriptor, own, &length) != 0 ||
      ::getnameinfo(own, length, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    throw Failure(fmt::format("there is no way to the master address '{}': {}", host, std::strerror(errno)));
  }
  return text.data();
}

}  // namespace retort
