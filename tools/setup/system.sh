# shellcheck shell=bash disable=SC2154,SC2034  # Sourced after common.sh and apt.sh; configure.sh reads the results.
# The system route: the machine's own compiler and packages.

# Prints the Debian packages of the build tools that are missing.
missing_tools() {
  has "${CXX:-g++}" || echo g++
  has cmake || echo cmake
  [[ -n ${LibTorch_ROOT:-} ]] || python3 -c 'import ensurepip' 2>/dev/null || echo python3-venv
}

missing_libraries() {
  local packages
  mapfile -t packages < <(read_pins debian.txt)
  missing_packages "${packages[@]}"
  has ninja || echo ninja-build
}

install_system_packages() {
  local packages
  mapfile -t packages < <(missing_tools && missing_libraries)
  ((${#packages[@]} > 0)) || return 0
  install_packages "${packages[@]}" || die "could not install ${packages[*]}"

  mapfile -t packages < <(read_pins debian_optional.txt)
  mapfile -t packages < <(missing_packages "${packages[@]}")
  ((${#packages[@]} == 0)) || install_packages "${packages[@]}" || say "going on without ${packages[*]}"
}

unpack_libraries() {
  local folder=$1 link
  shift
  say "unpacking $* into $folder"
  unpack_packages "$folder" "$@" || return
  # Where a library was installed and only its headers were not, its links must lead to the system's file.
  while read -r link; do
    cp -sn "$(dirname "${link#"$folder"}")/$(basename "$link")".* "$(dirname "$link")" 2>/dev/null || true
  done < <(find "$folder" -name '*.so' -xtype l)
}

unpack_missing_libraries() {
  local packages folder
  mapfile -t packages < <(missing_libraries)
  ((${#packages[@]} > 0)) || return 0
  folder=$cache_dir/envs/debian-$(echo "${packages[*]}" | cat - /etc/os-release | short_hash)
  create_once "$folder" unpack_libraries "$folder" "${packages[@]}" ||
    die "run this, then try again: sudo apt-get install ${packages[*]}"
  cmake_options+=("-DCMAKE_PREFIX_PATH=$folder/usr")
  PATH=$PATH:$folder/usr/bin
}

# Sets `preset`, `tool_dir` and `cmake_options`.
prepare_system_route() {
  preset=system
  cmake_options=()
  [[ -z ${RETORT_SANITIZE:-} ]] || cmake_options+=(-DRETORT_SANITIZE=ON)

  if has_apt && can_be_root; then install_system_packages; fi
  local tools
  tools=$(missing_tools | xargs)
  [[ -z $tools ]] || die "install micromamba, or these (Debian's names): $tools"
  if has_apt; then
    unpack_missing_libraries
  else
    say "without apt, these must be installed already (Debian's names): ninja-build $(read_pins debian.txt | xargs)"
  fi

  local torch headers
  torch=$(pytorch_folder)
  cmake_options+=("-DLibTorch_ROOT=$torch")
  if [[ -e $torch/lib/libtorch_cuda.so ]]; then
    headers=$cache_dir/envs/cuda-headers-$(read_pins cuda_headers.txt | short_hash)
    create_once "$headers" install_cuda_headers "$headers" || say "going on without third_party/cuda_headers.txt"
    cmake_options+=("-DRETORT_CUDA_HEADERS=$headers")
  fi
  tool_dir=$(dirname "$(type -P cmake)")
}
