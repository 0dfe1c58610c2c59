"""Least squares and QR."""

import contextlib
import dataclasses
import functools
import warnings
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeAlias

import numpy as np

from tegula import _native, _runtime
from tegula._arrays import Array, DType, in_precision_of, promoted
from tegula._errors import AccuracyWarning
from tegula._kept import Kept
from tegula._matrices import Band, Kernel, Matrix, array_of
from tegula._sides import Sides

Method: TypeAlias = Literal["auto", "normal", "cholesky-qr", "householder", "augmented"]


@dataclasses.dataclass(frozen=True, eq=False)
class LstsqReport:
    """What `lstsq` chose, and how far its x can be trusted. Printing it gives a summary."""

    method: str
    """The method that gave the result, as the option `method` names it."""
    method_name: str
    """The method's name, in words."""
    reason: str
    """Why the method was taken."""
    rank: int
    """The numerical rank of the matrix."""
    threshold: float
    """Singular values up to this size counted as zero."""
    condition: float
    """An estimate of the largest singular value divided by the smallest that was kept."""
    scaled: bool
    """Whether `threshold` and `condition` refer to the matrix with columns of norm 1, or such rows if it is wide."""
    residual_norm: Any
    """‖b − A x‖₂. It is a number if b is a vector, and otherwise an array with one for each column."""
    digits: int
    """The number of digits of x that are right and that rounding A and b would not change.

    They are relative to the norm of x, in the worst column. A large residual can make this 0, with a warning.
    """
    backward_error: float
    """A bound on Karlson and Waldén's estimate of the backward error, in the worst column."""
    refinement_steps: int
    """The number of passes over the matrix that refined and checked x."""
    standard_errors: Any
    """The standard errors of x, as a NumPy array of its shape, or None if they were not asked for."""
    warnings: list[str]
    """Reasons to doubt the result. Each was also issued as an `AccuracyWarning`."""
    stage_seconds: dict[str, float]
    """The seconds spent in each stage, by its name."""

    def __str__(self) -> str:
        lines = [
            ("method", f"{self.method_name}, {self.reason}"),
            ("rank", f"{self.rank}; singular values up to {self.threshold:.1e} count as zero"),
            ("residual", f"{np.max(self.residual_norm, initial=0):.6g}"),
            ("digits", f"{self.digits}, with a backward error of at most {self.backward_error:.1e}"),
            ("condition", f"about {self.condition:.1e}{', once scaled' if self.scaled else ''}"),
            ("time", f"{sum(self.stage_seconds.values()):.3g} s"),
            *(("warning", doubt) for doubt in self.warnings),
        ]
        return "\n".join(f"{name:10}{text}" for name, text in lines)


def _rectangular(a: Any) -> Matrix:
    def check_shape(shape: tuple[int, ...]) -> None:
        if len(shape) != 2:
            raise ValueError(f"a must be a matrix, but has the shape {tuple(shape)}")

    if isinstance(a, Band | Kernel):
        raise ValueError("least squares needs a dense or a sparse matrix")
    return array_of(a, None, check_shape)


def _fitted(
    solve: Callable[[object, object], dict[str, Any]], sides: Sides, dtype: DType, unknowns: int, has_errors: bool
) -> tuple[Array, LstsqReport]:
    x, fields = sides.answer(solve, dtype, rows=unknowns)
    shape = tuple(sides.array.shape)
    columns = (*shape[:-2], *shape[1:][-1:])
    parts = 2 if sides.dtype.kind == "c" and dtype.kind != "c" else 1
    fields["residual_norm"] = np.hypot.reduce(fields["residual_norm"].reshape(*columns, parts), axis=-1)[()]
    errors, fields["standard_errors"] = fields["standard_errors"], None
    if has_errors:
        errors = np.hypot.reduce(errors.reshape(*columns, parts, unknowns), axis=-2)
        fields["standard_errors"] = np.swapaxes(errors, -1, -2) if columns else errors
    for doubt in fields["warnings"]:
        warnings.warn(doubt, AccuracyWarning, stacklevel=3)
    return x, LstsqReport(**fields)


def lstsq(
    a: Any,
    b: Any,
    *,
    threshold: float | None = None,
    report: bool = False,
    standard_errors: bool = False,
    method: Method = "auto",
    tile: int = 0,
) -> Any:
    """Give the x of least norm among those that minimize ‖b − a x‖₂, and check it against `a`.

    `a` is a dense or sparse matrix of any shape and rank, and `b` is as for `solve`. Unlike NumPy's `lstsq`, this
    gives x alone. With `report=True` or `standard_errors=True` it gives x and an `LstsqReport`.

    - `threshold`: singular values up to this multiple of the largest count as zero. The default is 64 ε, and columns
      whose norms differ by more than 10⁴ are then first scaled alike, so that their units do not decide the rank.
    - `standard_errors`: whether to compute those of x, for independent errors in b whose variance is estimated from
      the residual. They need more rows than columns.
    - `method`: the first to try. From the fastest to the most robust, they are "normal" (the normal equations),
      "cholesky-qr" and "householder". "augmented" is for a sparse matrix.
    - `tile`: the number of columns in a tile, or 0 to let Tegula choose.

    Raises `NumericalFailure` if no method gives an answer that passes the checks, and otherwise what `solve` does.

    >>> t, y = np.arange(4.0), [1.0, 2.0, 2.0, 4.0]
    >>> line, fit = tegula.lstsq(np.vander(t, 2), y, standard_errors=True)
    >>> line.round(12), fit.rank, fit.standard_errors.round(3)
    (array([0.9, 0.9]), 2, array([0.265, 0.495]))
    """
    matrix = _rectangular(a)
    sides = Sides(b, matrix.n)
    dtype = in_precision_of(promoted(matrix.dtype), promoted(matrix.dtype, sides.dtype))
    options = _native.LstsqOptions(method, threshold, bool(standard_errors), tile)
    with _runtime.Call(), contextlib.closing(matrix.native(dtype)) as native:
        _runtime.running()
        solve = functools.partial(_native.lstsq, native, options)
        x, found = _fitted(solve, sides, dtype, matrix.shape[1], standard_errors)
    return (x, found) if report or standard_errors else x


class Qr(Kept[_native.Qr]):
    """The factorization A = Q R of an m × n matrix, as `qr` gives it.

    `q, r = f` unpacks the thin Q and R, which are arrays of the same library and device as the matrix.
    """

    def __init__(self, a: Any, threshold: float | None, standard_errors: bool, tile: int) -> None:
        """Factor a matrix. The arguments are those of `qr`."""
        self._begin()
        self._matrix = _rectangular(a).kept(is_listed=False)
        self.dtype = promoted(self._matrix.dtype)
        """The type that the factor works in."""
        self.shape = self._matrix.shape
        """The shape of the matrix, (m, n)."""
        self._has_errors = bool(standard_errors)
        self._options = _native.LstsqOptions("auto", threshold, self._has_errors, tile)
        _runtime.add_user(self)
        with self._turn():
            pass

    def _new_solver(self) -> _native.Qr:
        with contextlib.closing(self._matrix.native(self.dtype)) as native, contextlib.ExitStack() as on_failure:
            _runtime.running()
            factor = on_failure.enter_context(contextlib.closing(_native.Qr(native, self._options)))
            self._require_same_matrix(factor.fingerprint())
            on_failure.pop_all()
        return factor

    def _written(self, write: Callable[[_native.Qr, object], None], shape: tuple[int, int]) -> Array:
        out, to_write = self._matrix.kind.empty(shape, self.dtype)
        with self._turn() as factor:
            write(factor, to_write)
        return self._matrix.kind.result(out)

    def r(self) -> Array:
        """Give R, which has min(m, n) rows and n columns."""
        return self._written(_native.Qr.r, (min(self.shape), self.shape[1]))

    def thin_q(self) -> Array:
        """Give the first min(m, n) columns of Q."""
        return self._written(_native.Qr.thin_q, (self.shape[0], min(self.shape)))

    def __iter__(self) -> Iterator[Array]:
        return iter((self.thin_q(), self.r()))

    def multiply(self, c: Any, adjoint: bool = False) -> Array:
        """Give Q c, or Qᴴ c if `adjoint` is true, with the whole m × m Q. `c` has m rows."""
        with self._turn() as factor:
            return Sides(c, self.shape[0]).answer(functools.partial(factor.multiply, bool(adjoint)), self.dtype)[0]

    def solve(self, b: Any, *, report: bool = False) -> Any:
        """Give the least-squares solution x, as `lstsq` does.

        With `report=True`, or if the factor was made with `standard_errors=True`, it gives x and an `LstsqReport`.
        """
        sides = Sides(b, self.shape[0])
        with self._turn() as factor:
            x, found = _fitted(factor.solve, sides, self.dtype, self.shape[1], self._has_errors)
        return (x, found) if report or self._has_errors else x


def qr(a: Any, *, threshold: float | None = None, standard_errors: bool = False, tile: int = 0) -> Qr:
    """Factor a dense or sparse matrix of any shape as Q R, by Householder reflections without pivoting.

    The options are those of `lstsq`, and apply to `Qr.solve`. The factor takes the memory of one dense copy of `a`.
    Its solves read a dense array of over 512 rows or columns again, so do not change that array. A call that a
    change would mislead raises `ValueError`.

    >>> f = tegula.qr([[3.0, 0.0], [4.0, 5.0], [0.0, 4.0]])
    >>> q, r = f
    >>> abs(r).round(12), f.solve([3.0, 14.0, 8.0]).round(12)
    (array([[5., 4.],
           [0., 5.]]), array([1., 2.]))
    """
    return Qr(a, threshold, standard_errors, tile)
