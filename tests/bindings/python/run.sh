#!/usr/bin/env bash
# run.sh BUILD_DIR [PYTEST ARGUMENTS]: builds the wheel around the library in there, installs it, and runs pytest.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=scripts/setup/build.sh
source "$here/../../../scripts/setup/build.sh"
build=$1
shift
"$python" -c 'import auditwheel, nanobind, pytest, scikit_build_core, scipy, wheel' || exit 77
PATH=$(dirname "$(command -v "$python")"):$PATH

build_python_package "$build" ON
PYTHONPATH=$build/python/site exec "$python" -B -m pytest -q "$here" "$@"
