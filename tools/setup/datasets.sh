# shellcheck shell=bash disable=SC2154  # Sourced after common.sh and apt.sh.
# Puts Debian's copy of Fashion-MNIST into the data cache.

unpack_fashion_mnist() {
  local folder=$1 target=$2
  say "fetching Debian's dataset-fashion-mnist into $target"
  unpack_packages "$folder" dataset-fashion-mnist &&
    mkdir -p "$target" &&
    mv "$folder"/usr/share/datasets/fashion-mnist/*.gz "$target"
}

holds_fashion_mnist() {
  local name
  for name in {train,t10k}-{images-idx3,labels-idx1}-ubyte.gz; do
    [[ -s $1/$name ]] || return
  done
}

fetch_fashion_mnist() {
  local target=$cache_dir/data/fashion_mnist scratch
  if ! has_apt || holds_fashion_mnist /usr/share/datasets/fashion-mnist || holds_fashion_mnist "$target"; then
    return
  fi
  # Files arrive by renaming, so a set-up beside this one never sees half of one.
  mkdir -p "$cache_dir"
  scratch=$(mktemp -d "$cache_dir/unpacking.XXXXXX")
  unpack_fashion_mnist "$scratch" "$target" || say "apt has no Fashion-MNIST here; train will download it"
  rm -rf "$scratch"
}
