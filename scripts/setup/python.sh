# shellcheck shell=bash
# The Python in which the package is built, tested and linted.

python_tools=(auditwheel mpi4py mypy nanobind numpy patchelf pytest ruff scikit-build-core scipy wheel)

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
