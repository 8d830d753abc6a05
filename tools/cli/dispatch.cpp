#include <csignal>

#include "core/log.h"
#include "core/table.h"
#include "core/text.h"
#include "core/version.h"
#include "runtime/execution.h"
#include "tools/cli/commands.h"

namespace retort::cli {
namespace {

std::string overview(const std::vector<Command>& commands) {
  std::vector<TableRow> rows;
  rows.reserve(commands.size());
  for (const Command& command : commands) {
    rows.push_back({"  " + command.name, command.summary});
  }
  return fmt::format(
      "usage: retort COMMAND [OPTIONS]\n\n{}\n`retort COMMAND --help` lists a command's options.\n",
      format_table(rows, "ll"));
}

std::string help(const Command& command) {
  std::string positionals;
  std::vector<TableRow> rows;
  for (const Option& option : command.options) {
    const bool is_positional = option.kind == Option::Kind::kPositional || option.kind == Option::Kind::kRest;
    positionals += is_positional ? " " + option.value_name : "";
    rows.push_back(
        {is_positional ? "  " + option.value_name : fmt::format("  --{} {}", option.name, option.value_name),
         option.help});
  }
  return fmt::format("usage: retort {}{} [OPTIONS]\n{}\n\n{}", command.name, positionals, command.summary,
                     format_table(rows, "ll"));
}

int dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands{train_command(),   launch_command(), check_command(), store_command(),
                                      inspect_command(), list_command(),   eval_command(),  predict_command(),
                                      export_command(),  convert_command()};
  const bool wants_help = std::ranges::contains(words, "--help") || std::ranges::contains(words, "-h");
  if (std::ranges::contains(words, "--version")) {
    fmt::print("retort {} (LibTorch {})\n", retort_version(), libtorch_version());
    return 0;
  }
  if (words.empty() || words.front() == "help" || (wants_help && words.size() == 1)) {
    fmt::print(words.empty() ? stderr : stdout, "{}", overview(commands));
    return words.empty() ? kMistaken : 0;
  }
  const auto command = std::ranges::find(commands, words.front(), &Command::name);
  if (command == commands.end()) {
    std::vector<std::string> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    throw Mistake(fmt::format("there is no command '{}'", words.front()), suggest(words.front(), names));
  }
  if (wants_help) {
    fmt::print("{}", help(*command));
    return 0;
  }
  return command->run(Arguments({words.begin() + 1, words.end()}, command->options));
}

}  // namespace

int run_retort(const std::vector<std::string>& words) {
  // A file that outgrows its limit is then a failed write, as on a full disk, and not the end of the process.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  retain_freed_memory();
  try {
    register_built_ins();
    return dispatch(words);
  } catch (const std::exception& error) {
    const auto [status, message] = ending_for(error);
    log_error(message);
    return status;
  }
}

}  // namespace retort::cli
