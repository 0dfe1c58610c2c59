#!/usr/bin/env bash
# pip.sh STARPU_PREFIX: pip installs Tegula from a git URL into a fresh environment, where it then needs nothing else.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
starpu=$1
commit_checkout
python3 -m venv environment && environment/bin/pip install --quiet --no-compile numpy || exit 77

echo "A missing package is named"
install=(environment/bin/pip install --no-cache-dir "git+file://$scratch/origin"
  --config-settings=cmake.{build-type=None,define.{TEGULA_CUDA=OFF,TEGULA_WARNINGS_AS_ERRORS=ON}})
PKG_CONFIG_LIBDIR=$scratch PKG_CONFIG_PATH='' CMAKE_PREFIX_PATH='' "${install[@]}" >refusal 2>&1 && exit 1
grep 'apt-get install.* libhwloc-dev libopenblas-dev' refusal

"${install[@]}" "--config-settings=cmake.define.CMAKE_PREFIX_PATH=$starpu"
rm -rf origin

prints '' environment/bin/python - <<'END'
import re, sys
import numpy as np

def mapped():
    return set(re.findall(r"/\S*\.so\S*", open("/proc/self/maps").read()))

before = mapped()
import tegula

assert np.allclose(tegula.solve(np.eye(600) + 1, np.ones(600)), 1 / 601)
assert tegula.versions()["mpi"] == ""
of_any_linux = r"lib-dynload|/lib(stdc\+\+|gcc_s|z|m|dl|rt|pthread|ffi|bz2|lzma|zstd|crypto)\.so"
for path in mapped() - before:
    assert path.startswith(sys.prefix) or re.search(of_any_linux, path), path
END
