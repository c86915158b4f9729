# shellcheck shell=bash
# Sourced by the scripts here: installs the compiler and libraries.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
toolchains=$(realpath --canonicalize-missing --no-symlinks "${GRIDKILN_TOOLCHAINS:-$root/.toolchain}")

debian_packages=(g++ cmake ninja-build libyaml-cpp-dev libopenimageio-dev openimageio-tools python3-openimageio
  libopenexr-dev libtiff-dev libwebp-dev libhdf5-dev zlib1g-dev libdeflate-dev libspdlog-dev libcli11-dev nlohmann-json3-dev libssl-dev
  libjpeg-dev libpng-dev libgif-dev libheif-dev liblcms2-dev libpugixml-dev python3-tifffile
  libfmt-dev libutfcpp-dev libtbb-dev doctest-dev python3-pytest python3-h5py python3-h5netcdf python3-xarray python3-scipy python3-pil
  python3-skimage python3-jsonschema python3-yaml)

say() { echo "gridkiln: $*" >&2; }

# The pinned versions are for x86-64 Linux.
conda_tool() {
  [[ $(uname -sm) == "Linux x86_64" ]] || return 1
  local tool
  for tool in micromamba "${MAMBA_EXE:-}" mamba conda "${CONDA_EXE:-}"; do
    type -P "$tool" && return
  done
  return 1
}

# Runs a command under the lock FILE, where the file system has locks: the tasks of an array may all start at once.
taking_turns() {
  mkdir -p "$(dirname "$1")"
  {
    flock --nonblock --conflict-exit-code 75 9 2>/dev/null || if (($? == 75)); then
      say "waiting for another script that holds $1"
      flock 9
    fi
    "${@:2}" 9>&-
  } 9>>"$1"
}

stamp_of() { echo "$(cksum <"$2") $toolchains/$1"; }
is_current() { [[ -f $toolchains/$1/.made-from && $(<"$toolchains/$1/.made-from") == "$(stamp_of "$@")" ]]; }

# Makes the environment NAME from FILE, unless it is there and was made from the same file in the same place.
make_environment() { is_current "$@" || taking_turns "$toolchains/.$1.lock" renew_environment "$@"; }

renew_environment() {
  local prefix=$toolchains/$1 file=$2 installer
  is_current "$@" && return
  if ! installer=$(conda_tool); then
    say "$prefix is out of date, and neither micromamba, mamba nor conda is here to renew it"
    return 1
  elif [[ -n $(ls -A "$prefix" 2>/dev/null) && ! -d $prefix/conda-meta ]]; then
    say "$prefix is in the way of the toolchain; move it, or set GRIDKILN_TOOLCHAINS to another folder"
    return 1
  fi
  say "installing ${file#"$root"/} into $prefix"
  rm -rf "$prefix"
  local packages log
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^ *- *\([^ #]*\).*/\1/p' "$file")
  # With --quiet, mamba fails without a word.
  if ! log=$("$installer" create --yes --prefix "$prefix" --override-channels --channel conda-forge "${packages[@]}" 2>&1); then
    tail -n 30 <<<"$log" >&2
    say "${installer##*/} could not install the toolchain; its last words are above"
    return 1
  fi
  stamp_of "$@" >"$prefix/.made-from"
}

install_debian_packages() {
  local missing=() package as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  say "installing with apt: ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}" >&2
}

set_up_debian() {
  install_debian_packages "${debian_packages[@]}"
  cmake_options=(-DGRIDKILN_PYTHON=/usr/bin/python3)
}

# Sets `cmake_options`, and puts the tools on the PATH.
# shellcheck disable=SC2034 # its callers use it
set_up() {
  local prefix=$toolchains/build
  if conda_tool >/dev/null || [[ -f $prefix/.made-from ]]; then
    make_environment build "$root/tools/environment.yml"
    PATH=$prefix/bin:$PATH
    unset LIBRARY_PATH CUDA_HOME CUDA_PATH # another toolkit's files must not mix with this one's
    local compilers=$prefix/bin/x86_64-conda-linux-gnu
    cmake_options=(-DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_C_COMPILER="$compilers-gcc" -DCMAKE_CXX_COMPILER="$compilers-g++"
      -DCMAKE_CUDA_COMPILER="$prefix/bin/nvcc" -DCMAKE_CUDA_HOST_COMPILER="$compilers-g++"
      -DGRIDKILN_PYTHON="$prefix/bin/python" -DGRIDKILN_INSTALL_LIBRARIES=ON)
  elif type -P apt-get >/dev/null; then
    set_up_debian
  else
    say "found neither micromamba, mamba, conda nor apt. Install micromamba, which needs no root; or install a"
    say "C++20 compiler, CMake 3.25, yaml-cpp, OpenImageIO, OpenEXR, libtiff, libwebp, HDF5, libdeflate, spdlog, CLI11, nlohmann-json,"
    say "libjpeg-turbo, libpng, giflib, libheif, LittleCMS, pugixml, fmt, utfcpp,"
    say "OpenSSL 3, oneTBB, doctest and, for the GPU, the CUDA Toolkit. Then: cmake -B build && cmake --build build"
    return 1
  fi
}
