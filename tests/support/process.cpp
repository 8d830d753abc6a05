#include "tests/support/process.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iterator>
#include <set>
#include <sstream>

namespace retort::testing {

Process::Process(std::vector<std::string> words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (streams_ / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (streams_ / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  const int error = posix_spawnp(&id_, pointers.front(), &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw Failure("cannot start " + words.front());
  }
}

Process::~Process() {
  if (id_ != 0) {
    send(SIGKILL);
    ::waitpid(id_, nullptr, 0);
  }
}

void Process::send(int signal) const { ::kill(id_, signal); }

bool Process::has_ended() const {
  siginfo_t info{};
  ::waitid(P_PID, id_, &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

Ending Process::wait() {
  int status = 0;
  ::waitpid(std::exchange(id_, 0), &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams_ / "out"),
          read_file(streams_ / "err")};
}

std::vector<std::string> listening_addresses(pid_t process) {
  std::set<std::string> sockets;
  for (const auto& entry : fs::directory_iterator(fmt::format("/proc/{}/fd", process))) {
    std::error_code closed_meanwhile;
    sockets.insert(fs::read_symlink(entry, closed_meanwhile));
  }
  std::vector<std::string> addresses;
  for (const char* table : {"/proc/net/tcp", "/proc/net/tcp6"}) {
    std::ifstream file(table);
    for (std::string line; std::getline(file, line);) {
      std::istringstream words(line);
      const std::vector<std::string> fields{std::istream_iterator<std::string>(words), {}};
      if (fields[3] == "0A" && sockets.contains("socket:[" + fields[9] + "]")) {
        const std::string address = fields[1].substr(0, fields[1].find(':'));
        addresses.push_back(address.size() == 8
                                ? ::inet_ntoa({static_cast<uint32_t>(std::stoul(address, nullptr, 16))})
                                : address);
      }
    }
  }
  return addresses;
}

}  // namespace retort::testing
