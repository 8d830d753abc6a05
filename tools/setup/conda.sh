# shellcheck shell=bash disable=SC2154,SC2034  # Sourced after common.sh; configure.sh reads the results.
# Environments from conda-forge, one for each list of pins.

# Prints the first conda client found. A shell that was set up for one may have it only in a variable.
conda_client() {
  local client
  for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
    type -P "$client" && return
  done
  return 1
}

create_conda_environment() {
  local prefix=$1 pins
  mapfile -t pins < <(read_pins "$2")
  say "installing third_party/$2 into $prefix"
  quietly "$(conda_client)" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${pins[@]}"
}

# conda_environment LIST: prints the folder of the environment for third_party/LIST, created if need be.
conda_environment() {
  local prefix
  conda_client >/dev/null || die "third_party/$1 needs micromamba, mamba or conda"
  prefix=$cache_dir/envs/${1%.txt}-$(read_pins "$1" | short_hash)
  create_once "$prefix" create_conda_environment "$prefix" "$1" || die "could not install third_party/$1"
  echo "$prefix"
}

# Sets `preset`, `tool_dir` and `cmake_options`.
prepare_conda_route() {
  RETORT_ENV=$(conda_environment conda.txt)
  export RETORT_ENV
  preset=conda
  [[ -z ${RETORT_SANITIZE:-} ]] || preset=sanitize
  tool_dir=$RETORT_ENV/bin
  cmake_options=()
  # Flags from an activated environment would mix its libraries with the pinned ones.
  unset CXXFLAGS LDFLAGS CMAKE_PREFIX_PATH
}
