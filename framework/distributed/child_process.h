#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace retort {

// This program, run again. The child is killed when this object or this process ends.
class ChildProcess {
 public:
  // `variables` are laid over this process's environment.
  ChildProcess(std::vector<std::string> arguments, const std::map<std::string, std::string>& variables);
  ~ChildProcess();
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;

  void send(int signal) const;
  // As waitpid gives it, once the child has ended.
  std::optional<int> poll();

 private:
  pid_t id_;
  std::optional<int> ending_;
};

}  // namespace retort
