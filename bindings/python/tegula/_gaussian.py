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
    """A value with a bound on its error."""

    value: Any
    """The computed value."""
    error: Any
    """A bound on its distance from the true value. A dense factor has only rounding, and ULV's bound is statistical."""


class Gradient(NamedTuple):
    """The derivatives of the log-likelihood by the parameters of a `Kernel`."""

    length: Any
    """The derivative by `Kernel.length`, in that parameter's shape."""
    variance: float
    """The derivative by `Kernel.variance`."""
    diagonal: float
    """The derivative by a nugget that is added to every diagonal entry."""


class GaussianProcess(Kept[_native.Process]):
    """Observations y of a Gaussian process with mean zero, whose covariance matrix A is a `Kernel`.

    Subtract any mean or trend from y first. Results are arrays of the same library and device as y. Threads may
    share the object, and it pickles.

    >>> covariance = tegula.Kernel([0.0, 1.0], "exponential", length=1 / np.log(2))
    >>> process = tegula.GaussianProcess(covariance, [2.0, 2.5])
    >>> process.weights.round(9), round(process.log_likelihood().value, 6)
    (array([1., 2.]), -5.194036)
    >>> process.means([2.0]).round(9), process.standard_errors([2.0]).round(6)
    (array([1.25]), array([0.866025]))
    """

    _matrix: OfKernel

    def __init__(self, covariance: Kernel, y: Any, **options: Unpack[Options]) -> None:
        """Factor the covariance matrix, and solve for the weights.

        `y` is real, with a row for each point. Several columns are independent replicates. The options are those of
        `solve`, but the method must be "auto", "cholesky" or "ulv", in full precision. Raises `ValueError` if the
        kernel is not a covariance, or adds anything negative to its diagonal.
        """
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
        """The weights A⁻¹ y, in the shape of y."""
        with self._turn() as process:
            return self._as_columns(process.weights(), self._matrix.n)

    @property
    def report(self) -> Report:
        """The `Report` on the weights, and on the log-determinant once that has been found."""
        with self._turn() as process:
            return report_of(process.report(), self._matrix.dtype)

    def log_likelihood(self) -> Estimate:
        """Give the log-likelihood −(yᵀ A⁻¹ y + log det A + n log 2π) / 2, summed over the columns of y."""
        with self._turn() as process:
            return Estimate(*process.log_likelihood())

    def gradient(self) -> Estimate:
        """Give the derivatives of the log-likelihood, as an `Estimate` whose value and error are each a `Gradient`.

        A dense factor gives them to rounding, but is overwritten. So call `standard_errors` first if you want both.
        ULV estimates them from random probes, and the error is then five standard errors.
        """
        with self._turn() as process:
            parts = np.array(process.gradient()).T
        shape = self._matrix.kernel.length.shape
        return Estimate(*(Gradient(part[:-2].reshape(shape)[()], float(part[-2]), float(part[-1])) for part in parts))

    def means(self, points: Any) -> Array:
        """Give the predicted means at new points, with a row for each point and a column for each column of y.

        `points` has a row of coordinates for each point, as in the `Kernel`.
        """
        at = self._matrix.new_points(points)
        with self._turn() as process:
            return self._as_columns(process.means(at), len(at))

    def standard_errors(self, points: Any) -> Array:
        """Give the standard errors of the predictions at new points, without the noise.

        For a new observation, add its nugget to the square. Each point takes a solve. So this raises `MemoryError`
        if no dense factor fits and the number of new points times that of old ones is over 1e11.
        """
        at = self._matrix.new_points(points)
        with self._turn() as process:
            return self._kind.from_host(process.standard_errors(at))
