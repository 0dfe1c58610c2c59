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
    negative: int
    zero: int


@dataclasses.dataclass(frozen=True)
class Report:
    """What was chosen, and how far the last result can be trusted. Printing it gives a summary.

    >>> x, report = tegula.solve([[4.0, 1.0], [1.0, 3.0]], [6.0, 7.0], report=True)
    >>> report.method, report.digits >= 14
    ('cholesky', True)
    """

    n: int
    #: As the option, in words, and why it was taken.
    method: str
    method_name: str
    reason: str
    #: That of the factor: "double", "single" or "mixed".
    precision: str
    #: That of its products: "native" or "integer".
    arithmetic: str
    #: None for a dense factor or an iterative method.
    ordering: str | None
    #: Those of x that are right, counted from its largest entry, in the worst column. An iteration that is
    #: held to a residual has none.
    digits: int | None
    #: ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) and ‖b − A x‖₂ / ‖b‖₂, in the worst column.
    backward_error: float
    residual: float
    #: An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁).
    rcond: float | None
    refinement_steps: int
    #: Of an iterative method or of mixed precision; and the former's residual at each.
    iterations: int | None
    history: list[float] = dataclasses.field(repr=False)
    #: log |det A|, if the method has given it.
    logdet: float | None
    #: What ULV's is within of the true one, or 0 for any other; and why ULV gave none, if it was asked to.
    logdet_error: float | None
    logdet_failure: str
    #: If the method has given it.
    inertia: Inertia | None
    factor_bytes: int
    warnings: list[str]
    #: For "start", "reading", "analysis", "factor", "solve", "checks" and "writing".
    stage_seconds: dict[str, float]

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
