"""The exceptions, and how the library's become them."""

import re

import numpy as np


class NumericalFailure(np.linalg.LinAlgError):
    """The matrix does not allow what was asked for, or no digit of the answer could be trusted."""


class NotPositiveDefinite(NumericalFailure):
    """Cholesky was asked for, and the pivot of `row`, counted from 0, is not positive."""

    row: int


class Singular(NumericalFailure):
    """The pivot of `column`, counted from 0, is zero."""

    column: int


class NotConverged(NumericalFailure):
    """An iteration has ended at this `residual`, after so many `iterations`."""

    iterations: int
    residual: float


class AccuracyWarning(RuntimeWarning):
    """A reason to doubt a result that the options allowed."""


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
