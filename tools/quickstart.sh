#!/usr/bin/env bash
# Sets everything up, then distils a student on Fashion-MNIST. Arguments go to `train`.
set -euo pipefail
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"

"$source_dir/tools/setup.sh"
cd "$source_dir"
exec "$build_dir/bin/train" --config configs/fashion_mnist/quickstart.yaml "$@"
