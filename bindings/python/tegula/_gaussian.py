"""Gaussian processes: the likelihood, its gradient, and predictions."""

import contextlib
import functools
from typing import Any, NamedTuple, Unpack

import numpy as np

from tegula import _native, _runtime
from tegula._arrays import Array, kind_of, on_host
from tegula._kept import Kept
from tegula._matrices import Kernel, OfKernel
from tegula._options import Options, require_known
from tegula._report import Report, pass_on_warnings, report_of


class Estimate(NamedTuple):
    """A value, and what it is within of the true one. The error is 0 for a dense factor's."""

    value: Any
    error: Any


class Gradient(NamedTuple):
    """The log-likelihood's derivatives by a `Kernel`'s parameters. That by `length` has the shape of `length`."""

    length: Any
    variance: float
    #: By what is added to every entry of the diagonal.
    diagonal: float


class GaussianProcess(Kept[_native.Process]):
    """Observations y, with a mean of zero and a `Kernel` as their covariance.

    Several columns of y are independent replicates. The options are those of `solve`, and arrays that it gives are
    of y's kind. Threads may share it, and it pickles.

    >>> covariance = tegula.Kernel([0.0, 1.0], "exponential", length=1 / np.log(2))
    >>> process = tegula.GaussianProcess(covariance, [2.0, 2.5])
    >>> process.weights.round(9), round(process.log_likelihood().value, 6)
    (array([1., 2.]), -5.194036)
    >>> process.means([2.0]).round(9), process.standard_errors([2.0]).round(6)
    (array([1.25]), array([0.866025]))
    """

    _matrix: OfKernel

    def __init__(self, covariance: Kernel, y: Any, **options: Unpack[Options]) -> None:
        if not isinstance(covariance, Kernel):
            raise TypeError("the covariance must be a tegula.Kernel")
        require_known(options, Options.__annotations__)
        observed = on_host(y)
        if observed.dtype.kind == "c":
            raise ValueError("y must be real")
        self._begin()
        self._matrix, self._kind, self._options = OfKernel(covariance), kind_of(y), options
        if self._matrix.dtype.kind == "c":
            raise ValueError("a Gaussian process needs a covariance as its kernel")
        self._lines = self._matrix.lines_of(observed, "y")
        _runtime.add_user(self)
        with self._turn() as process:
            report = process.report()
        pass_on_warnings(report, stacklevel=2)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial(GaussianProcess, **self._options), (self._matrix.kernel, self._lines.T)

    def _new_solver(self) -> _native.Process:
        with contextlib.closing(self._matrix.native(self._matrix.dtype)) as native:
            return _native.Process(native, self._lines, _native.Options(self._options, False))

    def _as_columns(self, entries: Array, rows: int) -> Array:
        return self._kind.from_host(entries.reshape((*self._lines.shape[:-1], rows)).T)

    @property
    def weights(self) -> Array:
        """A⁻¹ y"""
        with self._turn() as process:
            return self._as_columns(process.weights(), self._matrix.n)

    @property
    def report(self) -> Report:
        """Of the weights, and of the log-determinant once that has been found."""
        with self._turn() as process:
            return report_of(process.report(), self._matrix.dtype)

    def log_likelihood(self) -> Estimate:
        """−(yᵀ A⁻¹ y + log det A + n log 2π) / 2, summed over y's columns."""
        with self._turn() as process:
            return Estimate(*process.log_likelihood())

    def gradient(self) -> Estimate:
        """That of the log-likelihood. The value and the error are each a `Gradient`."""
        with self._turn() as process:
            parts = np.array(process.gradient()).T
        shape = self._matrix.kernel.length.shape
        return Estimate(*(Gradient(part[:-2].reshape(shape)[()], float(part[-2]), float(part[-1])) for part in parts))

    def means(self, points: Any) -> Array:
        """At new points, with a column for each of y's."""
        at = self._matrix.new_points(points)
        with self._turn() as process:
            return self._as_columns(process.means(at), len(at))

    def standard_errors(self, points: Any) -> Array:
        """Those of the process at new points, without the noise. Each takes a solve."""
        at = self._matrix.new_points(points)
        with self._turn() as process:
            return self._kind.from_host(process.standard_errors(at))
