#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "tests/support/scratch.h"

namespace retort::testing {

struct Ending {
  // 128 + the signal for a process that was killed.
  int status = 0;
  std::string out;
  std::string err;
};

// A child process, which is killed if it outlives this object.
class Process {
 public:
  explicit Process(std::vector<std::string> words);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  pid_t id() const { return id_; }
  void send(int signal) const;
  bool has_ended() const;
  Ending wait();

 private:
  Scratch streams_;
  pid_t id_ = 0;
};

// The addresses of the process's listening TCP sockets. One that is not IPv4 is given as the kernel lists it.
std::vector<std::string> listening_addresses(pid_t process);

}  // namespace retort::testing
