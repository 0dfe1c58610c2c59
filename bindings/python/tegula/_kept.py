"""A factor of the library that threads share, and that outlasts the runtime."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Generic, TypeVar

from tegula import _native, _runtime
from tegula._matrices import Matrix

Native = TypeVar("Native", _native.Solver, _native.Qr, _native.Process)


class Kept(Generic[Native]):
    _matrix: Matrix
    _fingerprint: _native.Fingerprint | None = None

    def _begin(self) -> None:
        self._lock = threading.RLock()
        self._is_in_call = False
        self._is_out_of_reach = False
        self._solver: Native | None = None

    def _new_solver(self) -> Native:
        raise NotImplementedError

    def _require_same_matrix(self, now: _native.Fingerprint | None) -> None:
        if self._fingerprint is not None and now is not None and not self._fingerprint.matches(now):
            raise ValueError("the matrix was changed after it was factored; factor it again, or factor a copy")
        self._fingerprint = self._fingerprint or now

    def _drop_solver(self) -> None:
        solver, self._solver = self._solver, None
        if solver is not None:
            solver.close()

    @contextlib.contextmanager
    def _exclusively(self) -> Iterator[None]:
        with _runtime.Call(), self._lock:
            if self._is_in_call:
                raise RuntimeError("a signal handler cannot use a factor during a call of that factor")
            try:
                self._is_in_call = True
                yield
            finally:
                self._is_in_call = False

    @contextlib.contextmanager
    def _turn(self) -> Iterator[Native]:
        with self._exclusively():
            if self._solver is None:
                if self._is_out_of_reach:
                    raise ValueError("a forked process cannot reach this matrix on its parent's GPU; use spawn")
                self._solver = self._new_solver()
            yield self._solver

    def _leave_runtime(self, was_forked: bool) -> None:
        """The next call factors again."""
        if was_forked:
            self._lock = threading.RLock()
            self._is_out_of_reach = self._matrix.kind.is_on_device
            # A signal handler has forked, and the call under it has left the solver half changed.
            if self._is_in_call:
                self._solver, self._is_in_call = None, False
        self._drop_solver()
