# shellcheck shell=bash disable=SC2154  # Sourced after common.sh.
# Finds or installs the PyTorch whose libraries the system route links.

# Prints the folder of python3's own PyTorch, if that is a version we support.
installed_pytorch() {
  python3 - 2>/dev/null <<'PYTHON'
import importlib.metadata

torch = importlib.metadata.distribution("torch")
assert (2, 11) <= tuple(map(int, torch.version.split(".")[:2])) <= (2, 16)
print(torch.locate_file("torch"))
PYTHON
}

install_wheel() {
  say "installing $2 into $1; with its CUDA libraries it takes several GB"
  python3 -m venv "$1" && quietly "$1/bin/python" -m pip install --no-compile "$2"
}

install_cuda_headers() {
  quietly python3 -m pip install --no-deps --target "$1" --requirement "$source_dir/third_party/cuda_headers.txt" &&
    rm -rf "$1/nvidia/cu13/include/cccl"
}

pytorch_folder() {
  local folder requirement venv
  if [[ -n ${LibTorch_ROOT:-} ]]; then
    realpath "$LibTorch_ROOT"
    return
  elif [[ -n ${RETORT_TORCH_VERSION:-} ]]; then
    requirement="torch==$RETORT_TORCH_VERSION.*"
  else
    # A PyTorch for CPUs alone would leave a GPU unused.
    if folder=$(installed_pytorch) && { ! has_nvidia_gpu || [[ -e $folder/lib/libtorch_cuda.so ]]; }; then
      echo "$folder"
      return
    fi
    requirement=$(read_pins pytorch.txt)
  fi
  venv=$cache_dir/envs/pytorch-$(echo "$requirement" | short_hash)
  create_once "$venv" install_wheel "$venv" "$requirement" || die "could not install $requirement"
  echo "$venv"/lib/python3*/site-packages/torch
}
