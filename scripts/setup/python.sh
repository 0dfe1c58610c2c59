# shellcheck shell=bash
# The Python in which the package is built, tested and linted.

python_tools=(auditwheel matplotlib mpi4py mypy nanobind numpy patchelf pdoc pytest ruff scikit-build-core scipy wheel)

# The one that TEGULA_PYTHON names, or else that of our own environment.
python=${TEGULA_PYTHON:-${cache_dir:?}/python/bin/python}

# provide_python [PACKAGE...]: our environment then has the tools, and these too.
# shellcheck disable=SC2120 # .ci/run passes some
provide_python() {
  [[ -z ${TEGULA_PYTHON:-} ]] || return 0
  local wanted=("${python_tools[@]}" "$@") log=$cache_dir/python.log
  (
    flock 7
    "$python" -m pip --version >/dev/null 2>&1 || {
      install_packages "${python_packages[@]:?}"
      logged "$log" python3 -m venv --clear "$cache_dir/python"
    }
    "$python" -c 'import sys, importlib.metadata as m; [m.version(name) for name in sys.argv[1:]]' "${wanted[@]}" 2>/dev/null || {
      say "installing ${wanted[*]} into $cache_dir/python"
      logged "$log" "$python" -m pip install --no-compile "${wanted[@]}"
    }
  ) 7>"$cache_dir/python.lock"
}

# build_python_package BUILD_DIR [WARNINGS_AS_ERRORS]: installs the library that was built there into
# BUILD_DIR/python/library, and the package around that into BUILD_DIR/python/site.
build_python_package() {
  local work=$1/python
  rm -rf "$work/site"
  mkdir -p "$work"
  logged "$work/log" cmake --install "$1" --prefix "$work/library"
  PATH=$(dirname "$(command -v "$python")"):$PATH \
    logged "$work/log" "$python" -m pip install --no-build-isolation --no-deps --no-index --no-compile --target "$work/site" \
    --config-settings={build-dir="$work/build",cmake.define.TEGULA_INSTALLED=ON,cmake.define.Tegula_ROOT="$work/library"} \
    --config-settings=cmake.define.TEGULA_WARNINGS_AS_ERRORS="${2:-OFF}" "${root:?}"
}
