"""Right-hand sides on their way to the library, and answers on their way back."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from tegula._arrays import Array, DType, Kind, in_precision_of, kind_of, on_host, promoted

Result = TypeVar("Result")


class Sides:
    """b: a vector, a matrix with a column for each, or a stack of such matrices."""

    def __init__(self, b: Any, n: int) -> None:
        self.kind: Kind = kind_of(b)
        self.array: Array = self.kind.dense(b)
        self.dtype = self.kind.dtype(self.array)
        shape = self.array.shape
        if not shape or shape[-2 if len(shape) > 1 else 0] != n:
            raise ValueError(f"b must have {n} rows, as a has, but has the shape {tuple(shape)}")

    def guess_from(self, x0: Any) -> Array:
        """In host memory, with b's shape."""
        guess = on_host(x0)
        if guess.shape != tuple(self.array.shape):
            raise ValueError(f"x0 must have the shape {tuple(self.array.shape)}, as b has, but has {guess.shape}")
        return guess

    def require_range_of_single(self, rcond: float) -> None:
        """For doubles, which a factor in single precision rounds before any check sees it."""
        if 0 in self.array.shape:
            return
        single = np.finfo(np.float32)
        sizes = np.abs(_as_columns(self.kind.to_host(self.array), np))
        largest, underflows = sizes.max(axis=0), ((sizes > 0) & (sizes < single.tiny)).any(axis=0)
        if ((largest > single.max) & np.isfinite(largest) | underflows & (largest * rcond < single.tiny)).any():
            raise ValueError("b is out of the range of the factor's single precision; scale it, or factor in double")

    def answer(
        self,
        solve: Callable[[object, object], Result],
        dtype: DType,
        guess: Array | None = None,
        rows: int | None = None,
    ) -> tuple[Array, Result]:
        """By a solver of this type, with b's rows or so many. A real one takes a complex column as two columns."""
        kind, b = self.kind, self.array
        common = promoted(dtype, self.dtype)
        of_work = in_precision_of(common, dtype)
        columns = _as_columns(b, kind.xp)
        rows = columns.shape[0] if rows is None else rows
        if guess is None:
            x, to_write = kind.empty((rows, *columns.shape[1:]), of_work)
        elif guess.dtype.kind == "c" and of_work.kind != "c":
            raise ValueError("x0 is complex, but a and b are real")
        else:
            x = to_write = _as_columns(guess, np).astype(of_work, order="C")
        report = solve(kind.lend(columns, of_work, contiguous=of_work != dtype), to_write)
        x = kind.result(x) if guess is None else kind.from_host(x)
        if b.ndim > 2:
            x = kind.xp.moveaxis(x.reshape((rows, *b.shape[:-2], b.shape[-1])), 0, -2)
        return (x if common == of_work else kind.cast(x, common)), report


def _as_columns(b: Array, xp: Any) -> Array:
    if b.ndim <= 2:
        return b
    return xp.moveaxis(b, -2, 0).reshape((b.shape[-2], math.prod(b.shape[:-2]) * b.shape[-1]))
