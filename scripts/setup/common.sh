# shellcheck shell=bash
# Settings and helpers that the set-up steps share. docs/install.md describes the settings.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
build_dir=${TEGULA_BUILD_DIR:-$root/build}
cache_dir=${TEGULA_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/tegula}
export build_dir cache_dir

if [[ -n ${TEGULA_PREFIX:-} ]]; then
  prefix=$(realpath -m "$TEGULA_PREFIX")
  export PATH=$prefix/bin:$PATH
  export CPATH=$prefix/include${CPATH:+:$CPATH}
  export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig:$prefix/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
fi

# Standard output belongs to the program that the scripts go on to run.
say() { printf 'tegula set-up: %s\n' "$*" >&2; }

fail() {
  say "$*"
  exit 3
}

# logged LOG COMMAND...: runs the command, and shows the end of its output only if it fails.
logged() {
  local log=$1
  shift
  "$@" >>"$log" 2>&1 </dev/null || {
    tail -n 30 "$log" >&2
    fail "'$1' failed; all of its output is in $log"
  }
}

# Prints the CUDA toolkit's folder, or nothing for a build without CUDA.
cuda_toolkit() {
  [[ ${TEGULA_CUDA:-on} != off ]] || return 0
  local nvcc
  for nvcc in "${CUDA_HOME:-/nonexistent}/bin/nvcc" "$(command -v nvcc || true)" /usr/local/cuda/bin/nvcc; do
    if [[ -x $nvcc ]]; then
      dirname "$(dirname "$nvcc")"
      return
    fi
  done
}
