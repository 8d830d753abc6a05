#include "tools/cli/commands.h"

int main(int argc, char** argv) { return retort::cli::run_retort({argv + 1, argv + argc}); }
