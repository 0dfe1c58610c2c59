"""The calls that users start from."""

import contextlib
import functools
import os
from typing import Any, Unpack

from tegula import _native, _runtime
from tegula._arrays import Array, in_precision_of, promoted
from tegula._factor import Factor
from tegula._matrices import Matrix, assumption_of, matrix_of
from tegula._options import Options, with_assumption, working_type
from tegula._report import Report, pass_on_warnings, report_of
from tegula._sides import Sides
from tegula._stack import FactorStack, Stack, stack_of

_DEFAULTS = _native.Options({}, False)


def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
    *,
    x0: Any = None,
    report: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Solve a x = b, and check x against a. It takes the arguments of `scipy.linalg.solve`.

    `a` is a dense or sparse matrix of NumPy, SciPy, CuPy, PyTorch or JAX, a stack of dense ones, a `Band` or a
    `Kernel`. `b` is a vector, has a column for each system, or is a stack of such matrices. x is of b's kind
    and on its device. With `report=True` the result is x and a `Report`, or an array of them for a stack.

    The symmetry and the structure are found, so `assume_a` is never needed. With "pos", "her" or "sym" only
    the triangle that `lower` names is read, and "pos" allows only Cholesky. The inputs are never changed and
    always checked, so `overwrite_a`, `overwrite_b` and `check_finite` have no effect.

    Each of these options overrides a choice:

    - `method`: "cholesky", "ldl", "lu", "cg", "gmres" or "bicgstab", or "ulv" for a kernel.
    - `precision` of the factor: "double"; "mixed", for an answer that is as good; or "single".
    - `arithmetic` of a Cholesky factor in double: "native", or "integer" for exact products on INT8 tensor cores.
    - `pivoting=False`, `sparse`, `ordering` and `tile`, for the factor.
    - `allow_singular=True` gives an `AccuracyWarning` in place of a failure.
    - `tolerance`, `max_iterations`, `restart`, `preconditioner` and the guess `x0`, for an iterative method.
    - `logdet=True` has ULV put the log-determinant in the report, within `logdet_tolerance`.

    It raises `NumericalFailure`, a `LinAlgError`, if no digit of x could be trusted; `ValueError` for bad input;
    and `MemoryError`.

    >>> import scipy.sparse
    >>> a = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(3, 3))
    >>> tegula.solve(a, [0, 0, 4]).round(12)
    array([1., 2., 3.])
    >>> tegula.solve(a, [0, 0, 4], method="cg", tolerance=1e-12).round(9)
    array([1., 2., 3.])
    """
    assumption = assumption_of(assume_a)
    options = with_assumption(options, assumption)

    def solve_one(one: Any, sides: Any, guess: Any) -> tuple[Array, Report | None]:
        return _solve_one(matrix_of(one, assumption, lower), sides, guess, transposed, options, report)

    stack = stack_of(a)
    if stack is None:
        x, reports = solve_one(a, b, x0)
    else:
        x, reports = stack.solve_each(solve_one, b, x0, working_type(stack.dtype, options) if options else stack.dtype)
    return (x, reports) if report else x


def _solve_one(
    matrix: Matrix, b: Any, x0: Any, transposed: bool, options: Options, wants_report: bool
) -> tuple[Array, Report | None]:
    sides = Sides(b, matrix.n)
    dtype = working_type(in_precision_of(matrix.dtype, promoted(matrix.dtype, sides.dtype)), options)
    guess = None if x0 is None else sides.guess_from(x0)
    chosen = _native.Options(options, guess is not None) if options or guess is not None else _DEFAULTS
    with _runtime.Call(), contextlib.closing(matrix.native(dtype)) as native:
        _runtime.start_for(native, chosen)
        x, report = sides.answer(functools.partial(_native.solve, native, chosen, bool(transposed)), dtype, guess)
    pass_on_warnings(report, stacklevel=4)
    return x, report_of(report, dtype) if wants_report else None


def factor(a: Any, *, assume_a: str | None = None, lower: bool = False, **options: Unpack[Options]) -> Any:
    """Factor and check a matrix, and give a `Factor`; or a `FactorStack` for a stack.

    The arguments are as for `solve`. The factor reads a large dense array or a band again for its checks, so
    that must stay as it is. A call that a change would mislead raises `ValueError`.

    >>> f = tegula.factor([[4.0, 1.0], [1.0, 3.0]])
    >>> f.solve([6.0, 7.0]).round(12), (11 * f.inverse_diagonal()).round(12)
    (array([1., 2.]), array([3., 4.]))
    """
    make = functools.partial(Factor, assume_a=assume_a, lower=lower, **options)
    stack: Stack | None = stack_of(a)
    return make(a) if stack is None else FactorStack(stack, make)


def load(path: str | os.PathLike[str], *, allow_singular: bool = False) -> Factor:
    """Open a file that `Factor.save` or the command `tegula factor` wrote.

    >>> tegula.factor(np.diag([2.0, 4.0])).save(folder / "A.factor")
    >>> tegula.load(folder / "A.factor").solve([2.0, 8.0]).round(12)
    array([1., 2.])
    """
    return Factor._from_file(os.path.abspath(path), allow_singular)
