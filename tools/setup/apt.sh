# shellcheck shell=bash disable=SC2154  # Sourced after common.sh.
# Debian's packages: installed with root, or fetched and unpacked without it.

has_apt() { has apt-get && has dpkg; }

can_be_root() { ((EUID == 0)) || { has sudo && sudo -n true 2>/dev/null; }; }

as_root() {
  if ((EUID == 0)); then "$@"; else sudo -n "$@"; fi
}

# Prints those of the given packages that are not installed.
missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || echo "$package"
  done
}

install_packages() {
  local install=(env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends --no-remove
    -o DPkg::Lock::Timeout=300 "$@")
  say "installing $*"
  # A new machine's package lists are empty or stale.
  as_root "${install[@]}" &>/dev/null || { quietly as_root apt-get update && quietly as_root "${install[@]}"; }
}

# unpack_packages FOLDER PACKAGE...: unpacks the packages, and whatever they need that is not installed.
# Needs no root, because apt works on package lists of its own.
unpack_packages() {
  local folder=$1 state=$1/apt archive
  shift
  local apt=(apt-get -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o Debug::NoLocking=1
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
  mkdir -p "$state/lists/partial" "$state/archives/partial"
  # One broken source fails the update, although the others may have what we need.
  "${apt[@]}" update &>/dev/null || true
  quietly "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$@" || return
  for archive in "$state"/archives/*.deb; do
    dpkg -x "$archive" "$folder" || return
  done
  rm -rf "$state"
}
