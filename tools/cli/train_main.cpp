#include "tools/cli/commands.h"

int main(int argc, char** argv) {
  std::vector<std::string> words{"train"};
  words.insert(words.end(), argv + 1, argv + argc);
  return retort::cli::run_retort(words);
}
