"""What the solver chose, and how far its result can be trusted."""

import dataclasses
import warnings
from typing import NamedTuple

from tegula import _native
from tegula._arrays import DType
from tegula._errors import AccuracyWarning


class Inertia(NamedTuple):
    """How many eigenvalues of a Hermitian matrix have each sign."""

    positive: int
    """The number of positive eigenvalues."""
    negative: int
    """The number of negative eigenvalues."""
    zero: int
    """The number of zero eigenvalues. It can be above 0 only with `allow_singular=True`."""


@dataclasses.dataclass(frozen=True)
class Report:
    """What the solver chose, and how far its last result can be trusted. Printing it gives a summary.

    >>> x, report = tegula.solve([[4.0, 1.0], [1.0, 3.0]], [6.0, 7.0], report=True)
    >>> report.method, report.digits >= 14
    ('cholesky', True)
    """

    n: int
    """The order of the matrix."""
    method: str
    """The method that gave the result, as the option `method` names it."""
    method_name: str
    """The method's name, in words."""
    reason: str
    """Why the method was taken."""
    precision: str
    """The precision of the factor: "double", "single" or "mixed"."""
    arithmetic: str
    """The arithmetic of the factorization's products: "native" or "integer"."""
    ordering: str | None
    """The ordering of a band or sparse factor. It is None for a dense factor or an iterative method."""
    digits: int | None
    """The number of digits of x that can be trusted, counted from its largest entry, in the worst column.

    It is None for an iteration that is only held to a residual.
    """
    backward_error: float
    """‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) in the worst column."""
    residual: float
    """‖b − A x‖₂ / ‖b‖₂ in the worst column."""
    rcond: float | None
    """An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), or None if the method has no factor."""
    refinement_steps: int
    """The number of steps of iterative refinement that x took."""
    iterations: int | None
    """The number of steps of an iterative method or of mixed precision, or None for other methods."""
    history: list[float] = dataclasses.field(repr=False)
    """The relative residual of an iterative method's guess, and then of each of its steps."""
    logdet: float | None
    """log |det A|, or None if the method has not given it."""
    logdet_error: float | None
    """A bound on the error of `logdet` from ULV. It is 0 for other methods."""
    logdet_failure: str
    """Why ULV gave no `logdet`, if it was asked for one."""
    inertia: Inertia | None
    """The inertia of a Hermitian matrix, or None if the factor has not shown it."""
    factor_bytes: int
    """The memory of the factor or, for an iterative method, of the stored matrix."""
    warnings: list[str]
    """Reasons to doubt the result. Each was also issued as an `AccuracyWarning`."""
    stage_seconds: dict[str, float]
    """The seconds spent in "start", "reading", "analysis", "factor", "solve", "checks" and "writing"."""

    def __str__(self) -> str:
        lines = {"method": f"{self.method_name} in {self.precision} precision, {self.reason}"}
        if self.arithmetic == "integer":
            lines["products"] = "exact, in integers"
        if self.iterations is not None:
            lines["steps"] = f"{self.iterations}, to a residual of {self.residual:.1e}"
        if self.digits is not None:
            lines["digits"] = f"{self.digits}, with a backward error of {self.backward_error:.1e}"
        if self.rcond:
            lines["condition"] = f"about {1 / self.rcond:.1e}"
        lines["time"] = f"{sum(self.stage_seconds.values()):.3g} s"
        return "\n".join(
            f"{name:10}{text}" for name, text in [*lines.items(), *(("warning", w) for w in self.warnings)]
        )


def report_of(native: _native.Report, dtype: DType) -> Report:
    fields = native.fields()
    if dtype.char in "fF":
        fields["precision"] = "single"
    if fields["inertia"]:
        fields["inertia"] = Inertia(*fields["inertia"])
    return Report(**fields)


def pass_on_warnings(native: _native.Report, stacklevel: int) -> None:
    for doubt in native.warnings:
        warnings.warn(doubt, AccuracyWarning, stacklevel=stacklevel + 1)
