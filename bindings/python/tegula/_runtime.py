"""The process's runtime: its start at first use, its end at exit, and forks."""

import atexit
import contextlib
import dataclasses
import os
import sys
import threading
import time
import warnings
import weakref
from typing import Any, Protocol

import numpy as np

from tegula import _native
from tegula._arrays import Array
from tegula._cuda import open_cublas


class User(Protocol):
    def _leave_runtime(self, was_forked: bool) -> None: ...


@dataclasses.dataclass(frozen=True)
class Hardware:
    """The hardware that this process works with, as `start` and `hardware` give it."""

    rank: int
    """This process's rank, counted from 0."""
    ranks: int
    """The number of ranks that work together."""
    cpus: int
    """The number of cores that run tasks."""
    gpus: tuple[str, ...]
    """The names of the GPUs that run tasks."""
    cpus_limit: str
    """Why fewer cores are used than the machine has. It is empty if you asked for that."""
    gpus_limit: str
    """Why fewer GPUs are used than the machine has. It is empty if you asked for that."""


# Calls pass the gate, which `stop` and a fork close while they wait for them.
_gate = threading.RLock()
_calls: dict[object, int] = {}
_lock = threading.RLock()
_running: _native.Runtime | None = None
_communicator: Any = None
_is_forked = False
# In the order of their making, which is the same on all ranks.
_users: weakref.WeakKeyDictionary[User, None] = weakref.WeakKeyDictionary()


class Call:
    """While its `with` block runs, the runtime is not stopped."""

    def __enter__(self) -> None:
        thread = threading.get_ident()
        with contextlib.nullcontext() if _is_calling(thread) else _gate:
            _calls[self] = thread

    def __exit__(self, *_: object) -> None:
        _calls.pop(self, None)


def _is_calling(thread: int) -> bool:
    return bool(_calls) and thread in list(_calls.values())


def _wait_for_other_threads() -> None:
    while set(_calls.copy().values()) - {threading.get_ident()}:
        time.sleep(0.001)


def start(
    *,
    cpus: int | None = None,
    gpus: int | None = None,
    host_memory: float | None = None,
    gpu_memory: float | None = None,
    scratch: str | os.PathLike[str] | None = None,
    communicator: Any = None,
) -> Hardware:
    """Start the runtime on the hardware that you choose, in place of any that is running.

    You need not call this: the first call that has tasks starts a runtime with all cores and GPUs. A dense system of
    up to 512 rows needs none.

    - `cpus`, `gpus`: the numbers of cores and GPUs. Raises `MemoryError` if the machine lacks them.
    - `host_memory`, `gpu_memory`: the most bytes that tiles may take in host memory, and in each GPU's.
    - `scratch`: a folder for the tiles that fit in neither.
    - `communicator`: an mpi4py communicator, in a build with MPI. Its ranks then work together, and must make the
      same calls in the same order with the same arrays. Without one, each process works alone, even under `mpirun`.

    >>> tegula.start(cpus=1, gpus=0).cpus
    1
    >>> tegula.stop()
    """
    on_host, on_gpu = (None if cap is None else int(cap) for cap in (host_memory, gpu_memory))
    with _gate:
        stop()
        return _start(communicator, cpus=cpus, gpus=gpus, host_memory=on_host, gpu_memory=on_gpu, scratch=scratch)


def _start(communicator: Any = None, **options: Any) -> Hardware:
    global _running, _communicator
    if options.get("gpus") != 0:
        open_cublas(versions()["cuda"])
    _running = _native.Runtime(communicator=None if communicator is None else communicator.py2f(), **options)
    _communicator = communicator
    found = Hardware(**_running.hardware())
    if found.gpus_limit and not _is_forked:
        warnings.warn(f"Tegula does without a GPU: {found.gpus_limit}", RuntimeWarning, stacklevel=3)
    return found


def stop() -> None:
    """Stop the runtime once other threads' calls have ended, and free its memory.

    Factors that still exist factor again when they are next used. If you finalize MPI yourself, call this first.
    """
    global _running, _communicator
    if _is_calling(threading.get_ident()):
        raise RuntimeError("a signal handler cannot stop the runtime during a call")
    with _gate:
        _wait_for_other_threads()
        for user in _current_users():
            user._leave_runtime(was_forked=False)
        _running = _communicator = None


def hardware() -> Hardware:
    """Describe the hardware that the runtime uses. This starts a runtime if none is running."""
    with Call():
        return Hardware(**running().hardware())


def versions() -> dict[str, str]:
    """Give the versions of Tegula and its libraries, by name. "cuda" and "mpi" are empty if they are not built in."""
    return dict(_native.versions())


def running() -> _native.Runtime:
    with _lock:
        if _running is None:
            _start()
        assert _running is not None
        return _running


def start_for(matrix: _native.Matrix, options: _native.Options) -> None:
    if _running is None and matrix.needs_runtime(options):
        running()


def ranks() -> int:
    return 1 if _communicator is None else int(_communicator.size)


def from_all_ranks(parts: tuple[Array, ...]) -> tuple[Array, ...]:
    return parts if ranks() == 1 else tuple(np.concatenate(_communicator.allgather(part)) for part in parts)


def add_user(user: User) -> None:
    with _lock:
        _users[user] = None


def _current_users() -> list[User]:
    with _lock:
        return list(_users)


# OpenBLAS stops its threads for a fork, and the child would inherit any lock that is held.
def _prepare_fork() -> None:
    _gate.acquire()
    _wait_for_other_threads()


def _begin_child() -> None:
    global _gate, _lock, _running, _communicator, _is_forked
    _native.begin_calls(threading.get_ident())
    _gate, _lock = threading.RLock(), threading.RLock()
    _calls.clear()
    _running = _communicator = None
    _is_forked = True
    for user in _current_users():
        user._leave_runtime(was_forked=True)


def _end() -> None:
    _native.end_calls()
    if _running is not None and ranks() > 1 and (hasattr(sys, "last_value") or _is_mpi_finalized()):
        # The others are not about to stop with us.
        _running.abandon()
        return
    with contextlib.suppress(KeyboardInterrupt):
        stop()


def _is_mpi_finalized() -> bool:
    return bool(sys.modules["mpi4py.MPI"].Is_finalized())


_native.begin_calls(threading.main_thread().ident or 0)
os.register_at_fork(before=_prepare_fork, after_in_parent=lambda: _gate.release(), after_in_child=_begin_child)
atexit.register(_end)
