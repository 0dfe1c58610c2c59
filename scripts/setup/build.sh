# shellcheck shell=bash
# The whole set-up: packages, StarPU, configuration and compilation.

setup_dir=$(dirname "${BASH_SOURCE[0]}")
# shellcheck source=scripts/setup/common.sh
source "$setup_dir/common.sh"
# shellcheck source=scripts/setup/packages.sh
source "$setup_dir/packages.sh"
# shellcheck source=scripts/setup/python.sh
source "$setup_dir/python.sh"
# shellcheck source=scripts/setup/starpu.sh
source "$setup_dir/starpu.sh"

configure() {
  local cuda=$1 options=(-DTEGULA_CUDA=OFF) extra
  [[ -z $cuda ]] || options=(-DTEGULA_CUDA=ON "-DCMAKE_CUDA_COMPILER=$cuda/bin/nvcc")
  if has_command ccache; then options+=(-DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER=ccache); fi
  read -ra extra <<<"${TEGULA_CMAKE_OPTIONS:-}"
  (
    # Checkouts share the cache.
    flock 8
    install_packages "${build_packages[@]}"
    (install_packages "${reader_packages[@]}") || say "some formats will not be read"
    provide_starpu "$cuda"
    say "configuring in $build_dir"
    rm -f "$build_dir/CMakeCache.txt" "$build_dir/configure.log"
    logged "$build_dir/configure.log" cmake -S "$root" -B "$build_dir" -G Ninja "${options[@]}" "${extra[@]}" \
      "-DCMAKE_PREFIX_PATH=$(pkg-config --variable=prefix starpu-1.4);${prefix:-}"
    pkg-config --variable=includedir starpu-1.4 >"$build_dir/starpu-headers"
  ) 8>"$cache_dir/lock"
}

# What a build folder was configured for.
settings() {
  echo "$1|${prefix:-}|${TEGULA_CMAKE_OPTIONS:-}"
  mpicc -show 2>&1 || true
  command -v ccache || true
  cat "$setup_dir"/*.sh "$starpu_patches"/*.patch | cksum
}

# build TARGET...: does whatever part of the set-up is missing or out of date.
build() {
  mkdir -p "$build_dir" "$cache_dir" || fail "cannot make $build_dir or $cache_dir; set TEGULA_BUILD_DIR and TEGULA_CACHE_DIR"
  (
    # Under mpirun every rank comes here.
    flock 9
    local cuda
    cuda=$(cuda_toolkit)
    if [[ ! -f $build_dir/settings || $(<"$build_dir/settings") != "$(settings "$cuda")" || ! -d $(<"$build_dir/starpu-headers") ]]; then
      rm -f "$build_dir/settings"
      configure "$cuda"
      settings "$cuda" >"$build_dir/settings"
    fi
    if ! ninja -C "$build_dir" -n "$@" 2>&1 | grep 'no work to do' >/dev/null; then
      say "compiling"
      rm -f "$build_dir/build.log"
      logged "$build_dir/build.log" ninja -C "$build_dir" -j "$(nproc)" "$@"
    fi
  ) 9>"$build_dir/lock"
}
