"""scikit-build-core's backend, with the libraries that the module needs added to the wheel.

They get names of their own there, so that they cannot displace NumPy's BLAS or PyTorch's CUDA.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from licences import add_licences
from scikit_build_core import build
from scikit_build_core.build import (
    build_sdist,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_wheel,
)

__all__ = [
    "build_sdist",
    "build_wheel",
    "get_requires_for_build_sdist",
    "get_requires_for_build_wheel",
    "prepare_metadata_for_build_wheel",
]

# MPI must be the one that mpi4py and the launcher use. cuBLAS is opened when a GPU starts.
NOT_HELD = ["libmpi*.so*", "libcublas*.so*", "libcusolver.so*", "libcusparse.so*"]


def run_module(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", *arguments], check=True)


def name_missing_packages() -> None:
    missing = subprocess.run(["scripts/setup/missing-packages"], capture_output=True, text=True).stdout.split()
    if missing:
        sys.exit(f"Tegula needs system packages. On Debian or Ubuntu: sudo apt-get install {' '.join(missing)}")


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, str | list[str]] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        bare, whole = Path(scratch, "bare"), Path(scratch, "whole")
        # The libraries must outlast the build.
        settings = {"build-dir": os.path.join(scratch, "build"), **(config_settings or {})}
        try:
            wheel = bare / build.build_wheel(str(bare), settings, metadata_directory)
        except BaseException:
            name_missing_packages()
            raise
        left_out = [f"--exclude={pattern}" for pattern in NOT_HELD]
        run_module("auditwheel", "repair", *left_out, "-z", "0", "-w", whole, wheel)
        for folder in bare, whole:
            run_module("wheel", "unpack", "-d", folder, *folder.glob("*.whl"))
        (contents,) = whole.glob("*/")
        add_licences(contents, built_module=next(bare.glob("*/tegula/_native*.so")))
        run_module("wheel", "pack", "-d", scratch, contents)
        (packed,) = Path(scratch).glob("*.whl")
        Path(wheel_directory, packed.name).write_bytes(packed.read_bytes())
        return packed.name
