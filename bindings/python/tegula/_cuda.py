"""Finds cuBLAS, which the package does not hold."""

import contextlib
import ctypes
import os
import sys
from pathlib import Path


def _opens(library: str | Path, mode: int = os.RTLD_LOCAL) -> bool:
    with contextlib.suppress(OSError):
        ctypes.CDLL(os.fspath(library), mode)
        return True
    return False


def open_cublas(cuda_version: str) -> None:
    """Open it for the library, which then finds it by name.

    So will PyTorch, CuPy and JAX if they come later. They may need the one that was installed with them, and
    so that comes first.
    """
    name = f"libcublas.so.{cuda_version.partition('.')[0]}"
    if not cuda_version or not _opens("libcuda.so.1") or _opens(name, os.RTLD_NOLOAD):
        return
    of_packages = (path for folder in sys.path for path in sorted(Path(folder, "nvidia").glob(f"*/lib/{name}")))
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    for path in [*of_packages, Path(sys.prefix, "lib", name), Path(name), toolkit / "lib64" / name]:
        if _opens(path):
            return
