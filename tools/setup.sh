#!/usr/bin/env bash
# Gets the dependencies and builds the programs. docs/building.md has the details.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: tools/setup.sh [--all | --configure-only]
  (no option)       build the programs into build/bin
  --all             build the tests too
  --configure-only  get the dependencies and configure, but compile nothing

  RETORT_ROUTE          conda or system; default: conda where there is a conda client and no NVIDIA GPU
  RETORT_BUILD_DIR      the build folder; default: build
  RETORT_CACHE          where dependencies and data go; default: ~/.cache/retort
  RETORT_TORCH_VERSION  system route: the PyTorch wheel to install, such as 2.11
  LibTorch_ROOT         system route: a `torch` folder or LibTorch archive to use instead
  RETORT_SANITIZE=1     build with sanitizers, into build-sanitize
  RETORT_JOBS           compilers to run at once; default: one per core, within memory
TEXT
}

case "$*" in
  "") target=programs ;;
  --all) target=all ;;
  --configure-only) target= ;;
  -h | --help) usage && exit ;;
  *) usage >&2 && exit 2 ;;
esac

for part in common apt conda pytorch system datasets configure; do
  # shellcheck source=/dev/null
  source "$(dirname "${BASH_SOURCE[0]}")/setup/$part.sh"
done

# conda-forge's LibTorch is pinned to its x86-64 CPU build, and to one version. PyTorch's wheel has CUDA.
default_route() {
  if [[ $(uname -m) == x86_64 && -z ${RETORT_TORCH_VERSION:-}${LibTorch_ROOT:-} ]] && ! has_nvidia_gpu &&
    conda_client >/dev/null; then
    echo conda
  else
    echo system
  fi
}

case ${RETORT_ROUTE:-$(default_route)} in
  conda) prepare_conda_route ;;
  system) prepare_system_route ;;
  *) die "RETORT_ROUTE must be conda or system, not '$RETORT_ROUTE'" ;;
esac
fetch_fashion_mnist
configure_build
[[ -z $target ]] || build_target "$target"
