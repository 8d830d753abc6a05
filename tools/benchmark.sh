#!/usr/bin/env bash
# Times Retort against torchdistill and a tuned PyTorch loop. See --help.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export RETORT_CACHE=${RETORT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/retort}
export TORCHINDUCTOR_CACHE_DIR=${TORCHINDUCTOR_CACHE_DIR:-$RETORT_CACHE/inductor}
export PYTHONPATH=$root/tools${PYTHONPATH:+:$PYTHONPATH} PYTHONSAFEPATH=1 PYTHONDONTWRITEBYTECODE=1

# Named after the pins, so that changing them gives a fresh environment.
venv=$RETORT_CACHE/peers-$(cksum <"$root/third_party/peers.txt" | cut -d ' ' -f 1)
python=${RETORT_PEER_PYTHON:-python3}

install_peers() {
  [[ -e $venv/installed ]] && return
  echo "installing the peers into $venv" >&2
  python3 -m venv --clear "$venv"
  "$venv/bin/python" -m pip install --quiet --requirement "$root/third_party/peers.txt" >&2
  touch "$venv/installed"
}

if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
  echo "benchmark: $python must be Python 3.11 or later" >&2
  exit 2
fi

build=true
for argument in "$@"; do
  case $argument in
    -h | --help) exec "$python" -m benchmark --help ;;
    --train | --train=*) build=false ;;
  esac
done

# A mistyped option should not cost a build and an install first.
"$python" -c 'from benchmark.options import parse_options; parse_options()' "$@"

if $build; then
  "$root/tools/setup.sh" >&2
fi
if [[ -z ${RETORT_PEER_PYTHON:-} ]]; then
  install_peers
  python=$venv/bin/python
fi
exec "$python" -m benchmark "$@"
