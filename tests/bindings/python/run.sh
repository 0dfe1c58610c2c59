#!/usr/bin/env bash
# run.sh BUILD_DIR [PYTEST ARGUMENTS]: builds the wheel around the library in there, installs it, and runs pytest.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/setup/build.sh
source "$here/../../../scripts/setup/build.sh"
build=$1 work=$1/python
shift
"$python" -c 'import auditwheel, nanobind, pytest, scikit_build_core, scipy, wheel' || exit 77
PATH=$(dirname "$(command -v "$python")"):$PATH

rm -rf "$work/site"
mkdir -p "$work"
logged "$work/log" cmake --install "$build" --prefix "$work/library"
logged "$work/log" "$python" -m pip install --no-build-isolation --no-deps --no-index --no-compile --target "$work/site" \
  --config-settings={build-dir="$work/build",cmake.define.TEGULA_INSTALLED=ON,cmake.define.Tegula_ROOT="$work/library"} \
  --config-settings=cmake.define.TEGULA_WARNINGS_AS_ERRORS=ON "$root"
PYTHONPATH=$work/site exec "$python" -B -m pytest -q "$here" "$@"
