# shellcheck shell=bash disable=SC2154  # Sourced after common.sh and conda.sh.
# GCC and CMake as one small archive, for a machine that has older ones and no network.

target=x86_64-conda-linux-gnu

# The parts of the conda route's GCC that compile and link C++. The C library is the machine's own.
copy_compiler() (
  cd "$(conda_environment conda.txt)" || exit
  cp --archive --parents --target-directory "$1" bin/$target-{g++,as,ld} $target/bin/{as,ld} \
    libexec/gcc/$target/*/{cc1plus,collect2,liblto_plugin.so} lib/lib{atomic,gcc_s,gomp,zstd}*.so* \
    lib/gcc/$target/*/{include,crt*.o,libgcc.a,libgomp.spec,lib{atomic,gcc_s,gomp,stdc++}*.so*} &&
    strip --strip-debug "$1"/lib/gcc/$target/*/{libgcc.a,libstdc++.so}
)

# conda-forge's CMake needs twenty libraries, and the wheel's needs none.
copy_cmake() {
  quietly python3 -m pip install --no-compile --target "$1/wheel" "$(read_pins conda.txt | sed -n 's/^cmake=/&=/p')"
  mv "$1"/wheel/cmake/data/bin/{cmake,ctest} "$1/bin"
  mkdir "$1/share"
  mv "$1"/wheel/cmake/data/share/cmake-* "$1/share"
  rm -r "$1/wheel" "$1"/share/cmake-*/Help
}

# pack_toolchain FOLDER: writes FOLDER.tar.xz.
pack_toolchain() {
  mkdir -p "$1"
  copy_compiler "$1"
  copy_cmake "$1"
  tar --create --sort=name --directory "$1" . | xz --x86 --lzma2=dict=32MiB >"$1.tar.xz"
  rm -r "$1"
}

# use_toolchain ARCHIVE FOLDER: unpacks it there, and makes it what `cmake` and `ctest` run.
use_toolchain() {
  local multiarch=x86_64-linux-gnu runtime
  create_once "$2" tar --extract --file "$1" --one-top-level="$2"
  runtime=$(echo "$2"/lib/gcc/$target/*)
  export PATH=$2/bin:$PATH CXX=$2/bin/$target-g++ LDFLAGS=-Wl,-rpath,$runtime
  export CXXFLAGS="--sysroot=/ -idirafter /usr/include/$multiarch -B/usr/lib/$multiarch"
}
