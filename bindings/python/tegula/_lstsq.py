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
    """What was chosen for a fit, and how far its x can be trusted. Printing it gives a summary."""

    #: As the option, in words, and why it was taken.
    method: str
    method_name: str
    reason: str
    rank: int
    #: Singular values up to this counted as zero.
    threshold: float
    #: An estimate of the largest singular value over the smallest that was kept.
    condition: float
    #: Whether those two are of a with columns of norm 1, or with such rows if it is wide.
    scaled: bool
    #: ‖b − a x‖₂: a number for a vector b, and otherwise an array with one for each column.
    residual_norm: Any
    #: Those of x, against its norm and in the worst column, that rounding a and b would leave as they are.
    digits: int
    backward_error: float
    refinement_steps: int
    #: If they were asked for, a NumPy array of x's shape.
    standard_errors: Any
    warnings: list[str]
    stage_seconds: dict[str, float]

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
    """Give the x of least norm among those that minimize ‖b − a x‖₂, and check it against a.

    `a` is a dense or sparse matrix of any shape, and `b` is as for `solve`. Unlike NumPy's, this gives x alone;
    with `report=True` or `standard_errors=True` it gives x and an `LstsqReport`.

    Singular values up to `threshold` times the largest count as zero. By default that is 64 ε, and the columns'
    units do not decide the rank. `method` is the first to try.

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
    """a = Q R, as `qr` gives it. It unpacks as the thin Q and R, which are of a's kind."""

    def __init__(self, a: Any, threshold: float | None, standard_errors: bool, tile: int) -> None:
        self._begin()
        self._matrix = _rectangular(a).kept(is_listed=False)
        #: The type that it works in.
        self.dtype = promoted(self._matrix.dtype)
        self.shape = self._matrix.shape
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
        """Its rows are the fewer of a's rows and columns."""
        return self._written(_native.Qr.r, (min(self.shape), self.shape[1]))

    def thin_q(self) -> Array:
        """As many of Q's columns."""
        return self._written(_native.Qr.thin_q, (self.shape[0], min(self.shape)))

    def __iter__(self) -> Iterator[Array]:
        return iter((self.thin_q(), self.r()))

    def multiply(self, c: Any, adjoint: bool = False) -> Array:
        """Q c or Qᴴ c, for the whole Q, which is square. c has as many rows as a."""
        with self._turn() as factor:
            return Sides(c, self.shape[0]).answer(functools.partial(factor.multiply, bool(adjoint)), self.dtype)[0]

    def solve(self, b: Any, *, report: bool = False) -> Any:
        """As `lstsq`."""
        sides = Sides(b, self.shape[0])
        with self._turn() as factor:
            x, found = _fitted(factor.solve, sides, self.dtype, self.shape[1], self._has_errors)
        return (x, found) if report or self._has_errors else x


def qr(a: Any, *, threshold: float | None = None, standard_errors: bool = False, tile: int = 0) -> Qr:
    """Factor a matrix of any shape by Householder's reflections. The options are those of its later solves.

    Those read a large array again, so it must stay as it is.

    >>> f = tegula.qr([[3.0, 0.0], [4.0, 5.0], [0.0, 4.0]])
    >>> q, r = f
    >>> abs(r).round(12), f.solve([3.0, 14.0, 8.0]).round(12)
    (array([[5., 4.],
           [0., 5.]]), array([1., 2.]))
    """
    return Qr(a, threshold, standard_errors, tile)
