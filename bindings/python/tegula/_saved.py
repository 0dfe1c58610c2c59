"""Saved factors, in files and in pickles."""

import contextlib
import os
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tegula import _native
from tegula._matrices import Matrix


class Saved(Matrix):
    """A matrix that is in a file, beside its factor. It keeps that open, in case the name is given to another."""

    def __init__(self, path: str) -> None:
        self.n, name = _native.saved_order_and_type(path)
        self.dtype = np.dtype(name)
        self._first_name: str | None = path
        self._descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._descriptor).atexit = False

    def load(self, options: _native.Options) -> _native.Solver:
        path, self._first_name = self._first_name or _name_of(self._descriptor), None
        return _native.Solver(path, np.empty(0, self.dtype), options)


def _name_of(descriptor: int) -> str:
    return f"/proc/self/fd/{descriptor}"


@contextlib.contextmanager
def saved_from(contents: bytes) -> Iterator[Saved]:
    """The library reads the matrix again for its checks, so this makes a file, which has no name."""
    with tempfile.TemporaryFile(prefix="tegula-") as file:
        file.write(contents)
        file.flush()
        yield Saved(_name_of(file.fileno()))


def contents_of(solver: _native.Solver) -> bytes:
    with tempfile.TemporaryDirectory(prefix="tegula-") as folder:
        path = Path(folder, "factor")
        solver.save(path)
        return path.read_bytes()
