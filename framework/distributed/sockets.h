#pragma once

#include <cstdint>
#include <string>

namespace retort {

inline constexpr const char* kLoopback = "127.0.0.1";

struct Listener {
  int descriptor;
  int64_t port;
};

// Port 0 takes a free one. The caller owns the descriptor.
Listener listen_on_loopback(int64_t port);

// The address of this machine that `host` would be reached from. Nothing is sent.
std::string own_address_towards(const std::string& host);

}  // namespace retort
