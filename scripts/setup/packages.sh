# shellcheck shell=bash
# Installs the Debian or Ubuntu packages whose contents are not found, on the system or in TEGULA_PREFIX.

# Each entry is PACKAGE:PROBE:NAME, where PROBE is a function below.
export library_packages=(
  g++:command:c++ make:command:make patch:command:patch pkg-config:command:pkg-config
  libhwloc-dev:module:hwloc libopenblas-dev:module:openblas liblapacke-dev:header:lapacke.h
  zlib1g-dev:header:zlib.h libfmt-dev:header:fmt/core.h nlohmann-json3-dev:header:nlohmann/json.hpp
  libboost-dev:header:boost/graph/cuthill_mckee_ordering.hpp libeigen3-dev:module:eigen3
  libscotch-dev:scotch:
)

export build_packages=(
  "${library_packages[@]}" cmake:command:cmake ninja-build:command:ninja openmpi-bin:command:mpirun libopenmpi-dev:mpi:
  libcli11-dev:header:CLI/CLI.hpp catch2:catch:
)

export python_packages=(python3-venv:python:ensurepip python3-dev:python_header:)

# For .npz, tar and .mat files. A build can do without.
export reader_packages=(libarchive-dev:header:archive.h libmatio-dev:header:matio.h)

export reference_packages=(doxygen:command:doxygen)

export test_packages=(
  "${reference_packages[@]}" git:command:git gfortran:command:gfortran dpkg-dev:command:dpkg-shlibdeps file:command:file
  'liblapack-test:file:/usr/lib/*/lapack/xlintstd' python3-numpy:file:/usr/lib/python3/dist-packages/numpy
  libmetis-doc:file:/usr/share/doc/libmetis-dev/examples/graphs
)

has_file() { compgen -G "$1" >/dev/null; }
has_command() { command -v "$1" >/dev/null; }
has_module() { pkg-config --exists "$1" 2>/dev/null; }
has_header() {
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" | c++ -E -x c++ - >/dev/null 2>&1
}
has_python() { python3 -c "import $1" 2>/dev/null; }
has_python_header() { has_file "$(python3 -c 'import sysconfig; print(sysconfig.get_path("include"))' 2>/dev/null)/Python.h"; }
# Versions 2 and 3 have no header in common.
has_catch() { has_header catch2/catch.hpp || has_header catch2/catch_all.hpp; }
# Debian keeps its header in a folder.
has_scotch() { has_header scotch/scotch.h || has_header scotch.h; }
# Debian installs mpicc with mpirun, and its headers apart.
has_mpi() { echo '#include <mpi.h>' | mpicc -E -x c - >/dev/null 2>&1; }

missing_packages() {
  local entry package probe name
  for entry; do
    IFS=: read -r package probe name <<<"$entry"
    "has_$probe" "$name" || echo "$package"
  done
}

install_packages() {
  local missing as_root=() log=${cache_dir:?}/packages.log
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0
  say "installing ${missing[*]}"
  ((EUID == 0)) || as_root=(sudo)
  # A dead source among the machine's many need not stop us, so only the install is judged.
  "${as_root[@]}" apt-get update >"$log" 2>&1 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}" >>"$log" 2>&1 ||
    fail "cannot install ${missing[*]} (see $log). Install them, or unpack them into a folder and name it in TEGULA_PREFIX."
}
