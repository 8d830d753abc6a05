#!/usr/bin/env bash
# Installs the pinned linters and runs them. `tools/lint.sh --help` lists the options.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"
source "$source_dir/tools/setup/conda.sh"

linters=$(conda_environment conda_lint.txt)
# clang-tidy takes its flags from a configured build.
[[ -e $build_dir/compile_commands.json ]] || "$source_dir/tools/setup.sh" --configure-only

PATH=$linters/bin:$PATH PYTHONPATH=$source_dir/tools \
  exec python -m lint --build-dir "$build_dir" --cache-dir "$cache_dir/lint" "$@"
