"""The choices that a user may take from the solver."""

from collections.abc import Iterable
from typing import Literal, TypedDict

import numpy as np

from tegula._arrays import DType, promoted


class Options(TypedDict, total=False):
    method: Literal["auto", "cholesky", "ldl", "lu", "cg", "gmres", "bicgstab", "ulv"] | None
    precision: Literal["double", "mixed", "single"] | None
    arithmetic: Literal["auto", "native", "integer"] | None
    pivoting: bool
    sparse: bool | None
    ordering: Literal["auto", "natural", "rcm", "both-ends", "dissection", "amd", "nested"] | None
    tile: int | None
    allow_singular: bool
    tolerance: float | None
    logdet: bool
    logdet_tolerance: float | None
    max_iterations: int
    restart: int
    preconditioner: Literal["none", "jacobi", "block-jacobi", "chebyshev"]


def require_known(keywords: Iterable[str], known: Iterable[str]) -> None:
    if unknown := sorted(set(keywords) - set(known)):
        raise TypeError(f"there is no option {unknown[0]!r} here, but only {', '.join(known)}")


def is_iterative(options: Options) -> bool:
    return options.get("method") in ("cg", "gmres", "bicgstab")


def with_assumption(options: Options, assumption: str) -> Options:
    if options:
        require_known(options, Options.__annotations__)
    if assumption == "positive definite" and options.get("method") in (None, "auto"):
        return {**options, "method": "cholesky"}
    return options


def working_type(dtype: DType, options: Options) -> DType:
    """The iterative methods and the choice of a precision need a matrix of doubles."""
    needs_doubles = options and (is_iterative(options) or options.get("precision") is not None)
    return promoted(dtype, np.dtype(np.float64)) if needs_doubles else promoted(dtype)
