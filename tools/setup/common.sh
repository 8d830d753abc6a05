# shellcheck shell=bash disable=SC2034  # The scripts that source this file use its variables.
# Folders and helpers shared by the set-up, test and lint scripts.

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache_dir=$(realpath -m "${RETORT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/retort}")
build_dir=${RETORT_BUILD_DIR:-build${RETORT_SANITIZE:+-sanitize}}
[[ $build_dir == /* ]] || build_dir=$source_dir/$build_dir

say() { echo "setup: $*" >&2; }

die() {
  say "$*"
  exit 2
}

has() { command -v "$1" >/dev/null; }

has_nvidia_gpu() { [[ $(nvidia-smi --list-gpus 2>/dev/null) == GPU* ]]; }

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

# Prints a list in third_party/ without its comments and blank lines.
read_pins() { sed -E 's/[[:space:]]*#.*//; /^$/d' "$source_dir/third_party/$1"; }

short_hash() { sha256sum | cut -c1-12; }

# create_once FOLDER COMMAND...: runs the command, which fills the folder, unless that has succeeded before.
# Environments cannot be moved into place, so a marker written last tells a whole one from an interrupted one.
create_once() {
  local folder=$1
  shift
  [[ -e $folder/.complete ]] && return
  mkdir -p "$(dirname "$folder")"
  (
    flock -n 9 || { say "waiting for another set-up to finish $folder" && flock 9; }
    [[ -e $folder/.complete ]] && exit
    rm -rf "$folder"
    "$@" >&2 && touch "$folder/.complete"
  ) 9>"$folder.lock"
}
