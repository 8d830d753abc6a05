# shellcheck shell=bash disable=SC2154  # Sourced after common.sh; a route sets the other variables.
# Configures and builds the build folder.

# Starts afresh whenever the route, the pins or the place of the checkout has changed.
configure_build() {
  # The user's Ninja comes first: two versions in one folder discard each other's log and rebuild everything.
  local ninja
  ninja=$(type -P ninja || echo "$tool_dir/ninja")
  local command=("$tool_dir/cmake" -S "$source_dir" -B "$build_dir" --preset "$preset"
    "-DRETORT_CCACHE_DIR=${CCACHE_DIR:-$cache_dir/ccache}" "${cmake_options[@]}")

  local stamp=$build_dir/setup_stamp wanted
  wanted="${command[*]} $(short_hash <"$source_dir/CMakePresets.json")"
  [[ -e $stamp && -e $build_dir/build.ninja && $(<"$stamp") == "$wanted" ]] && return

  say "configuring $build_dir with the preset $preset"
  rm -f "$stamp"
  "${command[@]}" --fresh "-DCMAKE_MAKE_PROGRAM=$ninja" >&2
  ln -sfn "$tool_dir" "$build_dir/toolchain" # Where other scripts find this build's cmake and ctest.
  echo "$wanted" >"$stamp"
}

# One compiler per core, but no more than memory holds at 2 GB each.
default_jobs() {
  awk -v cores="$(OMP_NUM_THREADS='' nproc)" '/^MemTotal/ {
    fit = int($2 / 2e6); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo
}

build_target() {
  "$tool_dir/cmake" --build "$build_dir" --target "$1" --parallel "${RETORT_JOBS:-$(default_jobs)}" >&2
}
