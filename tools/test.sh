#!/usr/bin/env bash
# Sets everything up, then runs the tests. Arguments go to ctest, as in `tools/test.sh -R data`.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"

"$source_dir/tools/setup.sh" --all
exec "$build_dir/toolchain/ctest" --test-dir "$build_dir" --output-on-failure --no-tests=error "$@"
