"""The exceptions, and how the library's become them."""

import re

import numpy as np


class NumericalFailure(np.linalg.LinAlgError):
    """The matrix does not allow what was asked for.

    Usually it is singular to working precision, or no digit of the answer could be trusted.
    """


class NotPositiveDefinite(NumericalFailure):
    """Cholesky was asked for, as by `assume_a="pos"`, and met a pivot that is not positive."""

    row: int
    """The row of that pivot, counted from 0."""


class Singular(NumericalFailure):
    """The matrix has a zero pivot."""

    column: int
    """The column of that pivot, counted from 0."""


class NotConverged(NumericalFailure):
    """An iterative method has not met its tolerance."""

    iterations: int
    """The number of steps that it took."""
    residual: float
    """The relative residual at which it ended."""


class AccuracyWarning(RuntimeWarning):
    """A reason to doubt a result that was still given, as for a singular matrix with `allow_singular=True`."""


_KINDS: dict[str, type[BaseException]] = {
    "NumericalFailure": NumericalFailure,
    "NotPositiveDefinite": NotPositiveDefinite,
    "Singular": Singular,
    "NotConverged": NotConverged,
    "InvalidInput": ValueError,
    "OutOfResources": MemoryError,
    # Python is ending, and a thread leaves quietly by this.
    "Stopped": SystemExit,
}


def from_library(kind: str, message: str, facts: dict[str, object]) -> BaseException:
    message = re.sub(r"the form's (\w+) as ([^\s;]*[^\s;,])", _as_keyword, message)
    if re.search(r"\b(rows?|columns?|entry|points?) \(?\d", message):
        message += " (counting from 1)"
    error = _KINDS[kind](message)
    vars(error).update(facts)
    return error


def _as_keyword(setting: re.Match[str]) -> str:
    name, word = setting.groups()
    return f"{name}={word == 'yes' if name == 'header' else word!r}"
