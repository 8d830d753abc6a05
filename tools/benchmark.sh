#!/usr/bin/env bash
# shellcheck disable=SC2154  # common.sh sets the folders.
# Times Retort against torchdistill and a tuned PyTorch loop. See --help.
set -euo pipefail

# shellcheck source=/dev/null
source "$(dirname "${BASH_SOURCE[0]}")/setup/common.sh"
export RETORT_CACHE=$cache_dir
export TORCHINDUCTOR_CACHE_DIR=${TORCHINDUCTOR_CACHE_DIR:-$RETORT_CACHE/inductor}
export PYTHONPATH=$source_dir/tools${PYTHONPATH:+:$PYTHONPATH} PYTHONSAFEPATH=1 PYTHONDONTWRITEBYTECODE=1

# Named after the pins, so that changing them gives a fresh environment.
venv=$RETORT_CACHE/peers-$(cksum <"$source_dir/third_party/peers.txt" | cut -d ' ' -f 1)
python=${RETORT_PEER_PYTHON:-python3}

install_peers() {
  say "installing the peers into $venv"
  python3 -m venv "$venv" &&
    "$venv/bin/python" -m pip install --quiet --requirement "$source_dir/third_party/peers.txt"
}

run_with_peers() {
  if [[ -z ${RETORT_PEER_PYTHON:-} ]]; then
    create_once "$venv" install_peers
    python=$venv/bin/python
  fi
  exec "$python" -m "$@"
}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "benchmark: $python must be Python 3.11 or later" >&2
  exit 2
fi

[[ ${1:-} == accuracy ]] && run_with_peers benchmark.accuracy "${@:2}"
if [[ ${1:-} == loader ]]; then
  "$source_dir/tools/setup.sh" --configure-only >&2
  "$build_dir/toolchain/cmake" --build "$build_dir" --target loader_probe >&2
  run_with_peers benchmark.loader --probe "$build_dir/bin/loader_probe" "${@:2}"
fi

build=true
wants_help=false
for argument in "$@"; do
  case $argument in
    -h | --help) wants_help=true build=false ;;
    --train | --train=*) build=false ;;
  esac
done

case ${1:-} in
  steps | methods) module=benchmark.$1 && shift ;;
  *)
    module=benchmark
    $wants_help && exec "$python" -m benchmark --help
    # A mistyped option should not cost a build and an install first.
    "$python" -c 'from benchmark.options import parse_options; parse_options()' "$@"
    ;;
esac

if $build; then
  "$source_dir/tools/setup.sh" >&2
fi
# Of all the peers' packages, the study needs only PyYAML.
if [[ $module == benchmark.methods ]] && "$python" -c 'import yaml' 2>/dev/null; then
  exec "$python" -m "$module" "$@"
fi
run_with_peers "$module" "$@"
