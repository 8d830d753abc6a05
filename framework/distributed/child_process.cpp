#include "distributed/child_process.h"

#include <spdlog/fmt/fmt.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "core/error.h"

namespace retort {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::string> environment_with(const std::map<std::string, std::string>& variables) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) {
      entries.emplace_back(*entry);
    }
  }
  for (const auto& [name, value] : variables) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

}  // namespace

ChildProcess::ChildProcess(std::vector<std::string> arguments,
                           const std::map<std::string, std::string>& variables) {
  static const std::string kProgram = std::filesystem::read_symlink("/proc/self/exe");
  arguments.insert(arguments.begin(), kProgram);
  std::vector<std::string> environment = environment_with(variables);
  const std::vector<char*> argument_pointers = pointers_to(arguments);
  const std::vector<char*> environment_pointers = pointers_to(environment);
  const pid_t parent = ::getpid();
  id_ = ::fork();
  if (id_ < 0) {
    throw Failure(fmt::format("cannot start a process: {}", std::strerror(errno)));
  }
  if (id_ == 0) {
    // The parent may have died before the request.
    if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::getppid() == parent) {
      ::execve(kProgram.c_str(), argument_pointers.data(), environment_pointers.data());
    }
    ::_exit(1);
  }
}

ChildProcess::~ChildProcess() {
  if (!ending_) {
    send(SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }
}

void ChildProcess::send(int signal) const {
  if (!ending_) {
    ::kill(id_, signal);
  }
}

std::optional<int> ChildProcess::poll() {
  if (int status = 0; !ending_ && ::waitpid(id_, &status, WNOHANG) == id_) {
    ending_ = status;
  }
  return ending_;
}

}  // namespace retort
