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
    """Solve a x = b, check x against `a`, and give x. It takes the arguments of `scipy.linalg.solve`.

    With `report=True` it gives x and a `Report`, or an array of reports for a stack. The matrix `a` may be:

    - a dense array of NumPy, CuPy, PyTorch or JAX, or nested lists. It may be read-only or memory-mapped. If its
      rows or columns are contiguous it is used where it is, unless its type must be widened;
    - a stack of dense matrices, whose leading dimensions are broadcast against those of `b` as in NumPy. The systems
      are solved one after the other;
    - a sparse array or matrix of SciPy or CuPy, or a sparse tensor;
    - a `Band` or a `Kernel`.

    `b` is a vector, has a column for each system, or is a stack of such matrices. x is an array of the same library
    and device as `b`. Its type is NumPy's common type of `a` and `b`, in at least single precision, and integers
    give doubles. An iterative method, or a `precision` that you name, works in double and gives doubles. JAX rounds
    x to single precision unless `jax_enable_x64` is set. A real matrix stays real for a complex `b`.

    The symmetry and the structure are found, so `assume_a` is never needed. With "pos", "her" or "sym", only the
    triangle of a dense array that `lower` names is read, and "pos" allows only Cholesky. `transposed=True` solves
    with the transpose of `a`. The inputs are never changed and always checked, so `overwrite_a`, `overwrite_b` and
    `check_finite` have no effect.

    Each of these options overrides a choice of the solver:

    - `method`: "cholesky", "ldl", "lu", "cg", "gmres" or "bicgstab", or "ulv" for a `Kernel`.
    - `precision`: that of the factor. "mixed" gives an answer that is as accurate as with "double", but no
      determinant. "single" gives a backward error of at most 1e-5.
    - `arithmetic`: that of a Cholesky factorization in double. It is "native", or "integer" for exact products on
      INT8 tensor cores.
    - `pivoting=False`: tries LU without row exchanges first.
    - `sparse`: whether the factor is sparse. By default the share of zeros decides.
    - `ordering`: that of a sparse factor. It is "natural", "rcm", "both-ends", "dissection", "amd" or "nested".
    - `tile`: the number of rows and columns in a tile.
    - `allow_singular=True`: a matrix that is singular to working precision gives a result and an `AccuracyWarning`.
    - `tolerance`: the relative residual at which an iterative method or ULV stops. For an iterative method that you
      name, the default is 1e-8.
    - `max_iterations` (10000), `restart` (30 steps of GMRES) and the guess `x0`: for an iterative method.
    - `preconditioner`: "jacobi" (the default), "block-jacobi", "chebyshev" or "none".
    - `logdet=True`: ULV also puts the log-determinant in the report. Its error is at most `logdet_tolerance`, which
      by default is 0.1 or 1e-6 of the value, whichever is larger.

    It raises:

    - `NumericalFailure`, a `numpy.linalg.LinAlgError`, if `a` is singular to working precision or no digit of x can
      be trusted. Its subclasses are `Singular`, `NotPositiveDefinite` and `NotConverged`;
    - `ValueError` for bad input, such as an entry that is not finite;
    - `MemoryError` if the problem does not fit.

    The call waits for the work on your current CUDA stream before it reads an array, and x is complete when it
    returns. JAX cannot trace it. It refuses a tensor whose gradient it would lose, so use `tegula.torch` for those.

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
    """Factor and check a square matrix, and give a `Factor`, or a `FactorStack` for a stack of matrices.

    The arguments and the errors are those of `solve`. The factor reads a dense array of over 512 rows, or a band,
    again for its checks. So do not change that array, or factor a copy. A call that a change would mislead raises
    `ValueError`.

    >>> f = tegula.factor([[4.0, 1.0], [1.0, 3.0]])
    >>> f.solve([6.0, 7.0]).round(12), (11 * f.inverse_diagonal()).round(12)
    (array([1., 2.]), array([3., 4.]))
    """
    make = functools.partial(Factor, assume_a=assume_a, lower=lower, **options)
    stack: Stack | None = stack_of(a)
    return make(a) if stack is None else FactorStack(stack, make)


def load(path: str | os.PathLike[str], *, allow_singular: bool = False) -> Factor:
    """Open a file that `Factor.save` or the command `tegula factor` wrote, on any hardware.

    `allow_singular` is as for `solve`. Raises `ValueError` for a file that is truncated, damaged or from a newer
    release.

    >>> tegula.factor(np.diag([2.0, 4.0])).save(folder / "A.factor")
    >>> tegula.load(folder / "A.factor").solve([2.0, 8.0]).round(12)
    array([1., 2.])
    """
    return Factor._from_file(os.path.abspath(path), allow_singular)
