"""Loads the extension module, and with it our own OpenBLAS. The package imports this first."""

import contextlib
import importlib
import os
from pathlib import Path

# It must have loaded its own before the variable is set.
import numpy  # noqa: F401

_VARIABLE = "OPENBLAS_CORETYPE"
_CORE_TYPES = {
    "SkylakeX": {"avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"},
    "Haswell": {"avx2", "fma"},
}


def _core_type() -> str | None:
    with contextlib.suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        flags = set(next((line for line in lines if line.startswith("flags")), "").split())
        return next((name for name, needed in _CORE_TYPES.items() if needed <= flags), None)
    return None


def _load_with_fitting_kernels() -> None:
    """Before 0.3.25, OpenBLAS may take a processor that is newer than itself for a Pentium 4, which has no AVX."""
    chosen = None if _VARIABLE in os.environ else _core_type()
    if chosen is not None:
        os.environ[_VARIABLE] = chosen
    try:
        importlib.import_module("tegula._native")
    finally:
        if chosen is not None:
            del os.environ[_VARIABLE]


_load_with_fitting_kernels()
