# shellcheck shell=bash
# Finds a StarPU 1.4 that has what the build needs, or builds one into the cache.

starpu_version=1.4.7
starpu_debian_sha256=3e310ee8742307fec981ca0d83f14a974507f47f5ba589041c9aaf6d0b93b250
starpu_upstream_sha256=1eb3df551089153fe6e0b172ad95118434b4a81ea9eaa5a2c38725d0db53b13e
starpu_upstream_url=https://files.inria.fr/starpu/starpu-$starpu_version/starpu-$starpu_version.tar.gz
starpu_patches=$(dirname "$(realpath "${BASH_SOURCE[0]}")")/starpu-patches

# Unless they are given, the limits become those of the machine that builds.
starpu_options=(
  --enable-maxcpus=256 --enable-maxcudadev=8 --enable-maxnumanodes=4
  --enable-blas-lib=none --disable-{opencl,hip,fortran,starpufft,starpupy,socl,mlr,static}
  --disable-build-{doc,examples,tests} --disable-dependency-tracking
)

# installed_starpu_suits CUDA_DIR: it has a worker for each core, and MPI and CUDA if we do. With CUDA and OpenCL,
# it would reset the GPUs as it starts.
installed_starpu_suits() {
  has_module 'starpu-1.4 >= 1.4.7' || return 1
  has_module starpumpi-1.4 || ! has_mpi || return 1
  local flags
  read -ra flags < <(pkg-config --cflags starpu-1.4)
  c++ -E -x c++ "${flags[@]}" - >/dev/null 2>&1 <<END
#include <starpu_config.h>
#if STARPU_MAXCPUS < $(nproc) || (${#1} && !defined STARPU_USE_CUDA) || !defined STARPU_HAVE_HWLOC
#error
#elif defined STARPU_USE_CUDA && defined STARPU_USE_OPENCL
#error
#endif
END
}

# Uses a private source list, so that the system's apt state stays as it is.
download_debian_starpu() {
  local scratch=$1 mirror
  # shellcheck disable=SC2016 # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' --no-release-info | grep -m1 '/debian/*$') || return 1
  mkdir -p "$scratch"/apt/{parts,lists/partial,cache}
  echo "deb-src $mirror trixie main" >"$scratch/apt/list"
  local apt=(apt-get -o "Dir::Etc::SourceList=$scratch/apt/list" -o "Dir::Etc::SourceParts=$scratch/apt/parts"
    -o "Dir::State::Lists=$scratch/apt/lists" -o "Dir::Cache=$scratch/apt/cache")
  (cd "$scratch/apt" && "${apt[@]}" update && "${apt[@]}" source --download-only starpu) &&
    mv "$scratch/apt/starpu_$starpu_version+dfsg.orig.tar.gz" "$scratch/starpu.tar.gz" &&
    sha256sum --check <<<"$starpu_debian_sha256  $scratch/starpu.tar.gz"
}

download_upstream_starpu() {
  (install_packages curl:command:curl ca-certificates:command:update-ca-certificates) &&
    curl --fail --silent --show-error --location --connect-timeout 20 -o "$1/starpu.tar.gz" "$starpu_upstream_url" &&
    sha256sum --check <<<"$starpu_upstream_sha256  $1/starpu.tar.gz"
}

# build_starpu PREFIX OPTION...
build_starpu() {
  local target=$1 scratch=$1.build log=$1.log tarball=${TEGULA_STARPU_TARBALL:-}
  shift
  rm -rf "$scratch" "$log"
  mkdir -p "$scratch/source"
  if [[ -z $tarball ]]; then
    say "downloading StarPU $starpu_version"
    tarball=$scratch/starpu.tar.gz
    { download_debian_starpu "$scratch" || download_upstream_starpu "$scratch"; } >"$log" 2>&1 ||
      fail "cannot download StarPU (see $log). Fetch $starpu_upstream_url elsewhere and name the file in TEGULA_STARPU_TARBALL."
  fi
  [[ -r $tarball ]] || fail "cannot read $tarball, which TEGULA_STARPU_TARBALL names"
  say "building StarPU into $target (once; a few minutes)"
  logged "$log" tar -xf "$tarball" -C "$scratch/source" --strip-components=1
  (
    cd "$scratch/source" || exit
    local file
    for file in "$starpu_patches"/*.patch; do
      logged "$log" patch --strip=1 --fuzz=0 --batch --forward --input="$file"
    done
    logged "$log" ./configure --prefix="$target" CFLAGS='-O2 -w' "$@"
    logged "$log" make -C src -j "$(nproc)" install
    if has_mpi; then logged "$log" make -C mpi -j "$(nproc)" install; fi
    logged "$log" make install-data-am
  ) || exit
  touch "$target/complete"
  rm -rf "$scratch"
}

# provide_starpu CUDA_DIR: leaves a suitable StarPU first on PKG_CONFIG_PATH.
provide_starpu() {
  local cuda=$1 options=("${starpu_options[@]}") key target
  ! installed_starpu_suits "$cuda" || return 0
  if has_mpi; then options+=(--enable-mpi); else options+=(--disable-mpi); fi
  if [[ -n $cuda ]]; then
    options+=(--with-cuda-dir="$cuda" LDFLAGS="-Wl,-rpath,$cuda/lib64")
  else
    options+=(--disable-cuda)
  fi
  key=$({
    echo "${options[*]}"
    declare -f build_starpu
    cat "$starpu_patches"/*.patch
    pkg-config --modversion hwloc
    if has_mpi; then mpicc -show; fi
    [[ -z $cuda ]] || "$cuda/bin/nvcc" --version
  } | sha256sum | cut -c1-12)
  target=${cache_dir:?}/starpu-$starpu_version-$key
  [[ -e $target/complete ]] || build_starpu "$target" "${options[@]}"
  export PKG_CONFIG_PATH=$target/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
}
