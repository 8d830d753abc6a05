#!/usr/bin/env bash
# Builds, tests and times Retort on a GPU machine that has PyTorch, but no network.
set -euo pipefail
for part in common apt conda pytorch datasets toolchain configure; do
  # shellcheck source=/dev/null
  source "$(dirname "${BASH_SOURCE[0]}")/setup/$part.sh"
done
cd "$(dirname "${BASH_SOURCE[0]}")/.."

carried=$PWD/build-carried
build_dir=$PWD/build-gpu

usage() {
  cat <<'TEXT'
usage: tools/gpu.sh [pack | build | test | benchmark [OPTIONS]]
  pack       on a Debian or Ubuntu machine with a network and a conda client: gather all that is needed in build-carried/
  (nothing)  on the GPU machine, given that folder: build, test and benchmark
TEXT
}

pack() {
  local packages
  rm -rf "$carried"
  # apt would leave out the libraries that this machine already has.
  mapfile -t packages < <(read_pins debian.txt)
  mapfile -t -O "${#packages[@]}" packages < <(apt-cache depends --recurse --important "${packages[@]}" |
    grep -E '^lib(fmt|spdlog|yaml-cpp)')
  unpack_packages "$carried" ninja-build "${packages[@]}"
  rm -rf "$carried"/usr/{src,share/doc}
  find "$carried" -xtype l -delete
  unpack_fashion_mnist "$carried/unpacking" "$carried/data/fashion_mnist"
  rm -rf "$carried/unpacking"
  pack_toolchain "$carried/toolchain"
  install_cuda_headers "$carried/cuda"
  quietly python3 -m pip install --no-deps --no-compile --target "$carried/python" pyyaml "$(read_pins peers.txt | grep torchdistill)"
  say "copy the checkout to the GPU machine with $carried, which takes $(du -sh "$carried" | cut -f1)"
}

use_carried_toolchain() {
  [[ -d $carried/usr ]] || die "$carried is missing: run 'tools/gpu.sh pack' on a machine with a network"
  use_toolchain "$carried/toolchain.tar.xz" "$build_dir/toolchain"
}

build() {
  local torch
  use_carried_toolchain
  torch=$(installed_pytorch) || die "python3 has no PyTorch from 2.11 to 2.16"
  cmake --preset system -B "$build_dir" "-DLibTorch_ROOT=$torch" "-DCMAKE_PREFIX_PATH=$carried/usr" \
    "-DRETORT_CUDA_HEADERS=$carried/cuda" -DRETORT_WARNINGS_AS_ERRORS=OFF
  cmake --build "$build_dir" --parallel "${RETORT_JOBS:-$(default_jobs)}"
}

run_tests() {
  use_carried_toolchain
  has_nvidia_gpu || say "there is no GPU here, so the GPU tests take a simulated one"
  ctest --test-dir "$build_dir" --output-on-failure --no-tests=error
}

benchmark() {
  local options=(--train "$build_dir/bin/train")
  has_nvidia_gpu && options+=(--device cuda --steps 500 --loader-workers 8 --compile-student)
  if ! python3 -c 'import torchdistill.core.distillation'; then
    say "torchdistill does not load, and is left out"
    options+=(--contenders pytorch-bf16 pytorch-graph retort-fp32 retort-bf16)
  fi
  RETORT_PEER_PYTHON=python3 tools/benchmark.sh "${options[@]}" "$@"
}

export PATH=$PATH:$carried/usr/bin PYTHONPATH=$carried/python RETORT_CACHE=$carried
case ${1:-} in
  pack) pack ;;
  build) build ;;
  test) run_tests ;;
  benchmark) benchmark "${@:2}" ;;
  "")
    build
    run_tests
    benchmark
    ;;
  -h | --help) usage ;;
  *) usage >&2 && exit 2 ;;
esac
