"""A matrix with its checked factor."""

from __future__ import annotations

import contextlib
import math
import os
from typing import Any, Literal, NamedTuple, Unpack

import numpy as np

from tegula import _native, _runtime
from tegula._arrays import Array, DType, Listing, on_host
from tegula._kept import Kept
from tegula._matrices import Matrix, Sparse, assumption_of, matrix_of
from tegula._options import Options, is_iterative, with_assumption, working_type
from tegula._report import Inertia, Report, pass_on_warnings, report_of
from tegula._saved import Saved, contents_of, saved_from
from tegula._sides import Sides

_PICKLE_FORMAT = 1


class SignAndLogarithm(NamedTuple):
    """A determinant, in the form that `numpy.linalg.slogdet` gives."""

    sign: Any
    """det A / |det A|."""
    logabsdet: Any
    """log |det A|."""


class Factor(Kept[_native.Solver]):
    """A square matrix with its checked factor, as `factor` and `load` give it.

    Results are arrays of the same library and device as b or, where there is no b, as the matrix. Methods raise what
    `tegula.solve` does. Threads may share a factor, and take turns. It outlasts `stop`, and then factors again.

    It pickles with its matrix, by way of the temporary folder, and opens on any hardware and in later versions. It
    then gives NumPy's arrays. A factor that several ranks share cannot be pickled, so `save` it.

    SciPy's solvers take it as the `LinearOperator` A⁻¹, and `f @ b` solves.

    >>> import scipy.sparse, scipy.sparse.linalg
    >>> a = scipy.sparse.diags(np.arange(1.0, 101.0)).tocsr()
    >>> shifted = tegula.factor(a - 49.9 * scipy.sparse.identity(100))
    >>> scipy.sparse.linalg.eigsh(a, k=1, sigma=49.9, OPinv=shifted)[0].round(9)
    array([50.])
    """

    def __init__(self, a: Any, *, assume_a: str | None = None, lower: bool = False, **options: Unpack[Options]) -> None:
        """Factor one matrix. The arguments are those of `factor`."""
        self._choose(assumption_of(assume_a), lower, options)
        self._take(matrix_of(a, self._assumption, lower))

    @classmethod
    def _from_file(cls, path: str, allow_singular: bool) -> Factor:
        self = cls.__new__(cls)
        self._choose("general", False, {"allow_singular": allow_singular})
        self._take(Saved(path))
        return self

    def _with_same_options(self, a: Any) -> Factor:
        return Factor(a, assume_a=self._assumption, lower=self._lower, **self._options)

    def _choose(self, assumption: str, lower: bool, options: Options) -> None:
        self._assumption, self._lower = assumption, lower
        self._options = with_assumption(options, assumption)
        self._begin()

    def _take(self, matrix: Matrix) -> None:
        with self._exclusively():
            self._drop_solver()
            self._matrix = matrix.kept(is_listed=is_iterative(self._options))
            self._dtype = matrix.dtype if isinstance(matrix, Saved) else working_type(matrix.dtype, self._options)
            self._fingerprint = None
            self._is_out_of_reach = False
            _runtime.add_user(self)
            self._solver = self._new_solver()
            report = self._solver.report()
        pass_on_warnings(report, stacklevel=4)

    def _new_solver(self) -> _native.Solver:
        options = _native.Options(self._options, is_iterative(self._options))
        with contextlib.ExitStack() as on_failure:
            if isinstance(self._matrix, Saved):
                _runtime.running()
                solver = on_failure.enter_context(contextlib.closing(self._matrix.load(options)))
                # That checks a factor in full precision now, and so gives its condition.
                if solver.report().fields()["precision"] == "double":
                    solver.slogdet()
            else:
                with contextlib.closing(self._matrix.native(self._dtype)) as native:
                    _runtime.start_for(native, options)
                    solver = on_failure.enter_context(contextlib.closing(_native.Solver(native, options)))
            self._require_same_matrix(solver.fingerprint())
            on_failure.pop_all()
        return solver

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix."""
        return self._matrix.shape

    @property
    def dtype(self) -> DType:
        """The type that the factor works in. Answers have its precision, whatever the type of b is."""
        return self._dtype

    @property
    def report(self) -> Report:
        """The `Report` on the factor and its last result."""
        with self._turn() as solver:
            return report_of(solver.report(), self._dtype)

    @property
    def rcond(self) -> float | None:
        """An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁), or None if the method has no factor."""
        return self.report.rcond

    def solve(self, b: Any, trans: Literal["N", "T", "H"] = "N", *, x0: Any = None) -> Array:
        """Solve A x = b, check the answer as `tegula.solve` does, and give x.

        With `trans="T"` it solves with the transpose of A, and with `"H"` with the adjoint. `x0` is the guess for an
        iterative method. The accuracy is that of `dtype`.
        """
        if trans not in ("N", "T", "H"):
            raise ValueError(f"trans is {trans!r}, but must be 'N', 'T' or 'H'")
        with self._turn() as solver:
            sides = Sides(b, self._matrix.n)
            guess = None if x0 is None else sides.guess_from(x0)
            if guess is None and is_iterative(self._options):
                guess = np.zeros(sides.array.shape)
            if self._dtype.char in "fF" and sides.dtype.char in "dD":
                sides.require_range_of_single(solver.report().fields()["rcond"] or 0)
            x, report = sides.answer(
                lambda given, wanted: solver.solve(given, wanted, trans != "N", trans == "H"), self._dtype, guess
            )
        pass_on_warnings(report, stacklevel=2)
        return x

    def matvec(self, b: Any) -> Array:
        """Give A⁻¹ b. This is `solve` under the name that SciPy's `LinearOperator` uses."""
        return self.solve(b)

    def rmatvec(self, b: Any) -> Array:
        """Give A⁻ᴴ b. This is `solve` with the adjoint, under the name that SciPy's `LinearOperator` uses."""
        return self.solve(b, "H")

    matmat = __matmul__ = matvec
    rmatmat = rmatvec

    def slogdet(self) -> SignAndLogarithm:
        """Give the determinant's sign and the logarithm of its magnitude.

        If the method has not given them, this factors A in full precision.
        """
        with self._turn() as solver:
            sign, logarithm = solver.slogdet()
        return SignAndLogarithm(sign if self._dtype.kind == "c" else sign.real, logarithm)

    def inertia(self) -> Inertia:
        """Count the positive, negative and zero eigenvalues of a Hermitian matrix.

        If the factor does not show them, this makes a second factor. Raises `ValueError` unless A is Hermitian.

        >>> tegula.factor([[0.0, 1.0], [1.0, 0.0]]).inertia()
        Inertia(positive=1, negative=1, zero=0)
        """
        with self._turn() as solver:
            return Inertia(*solver.find_inertia().fields()["inertia"])

    def inverse_entries(self, rows: Any, columns: Any) -> Array:
        """Give the entries of A⁻¹ at these rows and columns, which count from 0 and are broadcast against each
        other.

        For a sparse or a positive definite matrix, the entries on its diagonal and pattern are a selected inverse.
        That takes about two factorizations in all, and the next solve factors again. Other entries may take a solve
        for each of their columns.
        """
        places = np.broadcast_arrays(on_host(rows), on_host(columns))
        for indices in places:
            if indices.size and (indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= self.shape[0]):
                raise ValueError(f"rows and columns must be integers from 0 to {self.shape[0] - 1}")
        with self._turn() as solver:
            entries = solver.inverse_entries(*(np.array(indices, np.int64, order="C").ravel() for indices in places))
            return self._matrix.kind.from_host(entries.reshape(places[0].shape))

    def inverse_diagonal(self) -> Array:
        """Give the diagonal of A⁻¹, which holds the variances if A is a precision matrix.

        See `inverse_entries` for the cost.
        """
        rows = np.arange(self._matrix.n)
        return self.inverse_entries(rows, rows)

    def inverse_on_pattern(self) -> Any:
        """Give the entries of A⁻¹ at the places where A has entries.

        The result is a sparse matrix of A's class, or SciPy's CSR if A is not sparse. See `inverse_entries` for the
        cost.

        >>> import scipy.sparse
        >>> a = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(3, 3), format="csr")
        >>> tegula.factor(a).inverse_on_pattern().toarray().round(12)
        array([[0.75, 0.5 , 0.  ],
               [0.5 , 1.  , 0.5 ],
               [0.  , 0.5 , 0.75]])
        """
        with self._turn() as solver:
            rows, columns = _runtime.from_all_ranks(solver.places())
            return self._matrix.sparse_like(Listing("coo", rows, columns, solver.inverse_entries(rows, columns)))

    def inverse(self) -> Array:
        """Give all of A⁻¹, as a dense array."""
        with self._turn() as solver:
            columns = np.empty(self.shape, self._dtype)
            solver.inverse(columns)
            return self._matrix.kind.from_host(columns).T

    def sample(
        self, size: int | None = None, rng: Any = None, *, covariance: Literal["inverse", "matrix"] = "inverse"
    ) -> Array:
        """Draw normal samples with mean zero and the covariance A⁻¹, or A with `covariance="matrix"`.

        It gives one vector, or `size` samples as rows. `rng` is a seed or a NumPy generator. Raises
        `NumericalFailure` unless A has a Cholesky factor.

        >>> tegula.factor(np.diag([1.0, 100.0])).sample(100_000, rng=0).std(axis=0).round(2)
        array([1. , 0.1])
        """
        if covariance not in ("inverse", "matrix"):
            raise ValueError(f"covariance is {covariance!r}, but must be 'inverse' or 'matrix'")
        with self._turn() as solver:
            parts = 2 if self._dtype.kind == "c" else 1
            shape = (1 if size is None else size, parts * self._matrix.n)
            normal = np.random.default_rng(rng).standard_normal(shape, np.finfo(self._dtype).dtype)
            samples = (normal if parts == 1 else normal * math.sqrt(0.5)).view(self._dtype)
            solver.sample(samples.T, samples.T, covariance == "matrix")
            return self._matrix.kind.from_host(samples[0] if size is None else samples)

    def refactor(self, a: Any) -> None:
        """Replace the matrix by `a`, and factor that with the same options.

        A sparse matrix with the same pattern is not analysed again. If the factorization fails or is interrupted,
        the old factor is gone, and the next call tries again.
        """
        matrix = matrix_of(a, self._assumption, self._lower)
        if not isinstance(matrix, Sparse) or not self._takes_values_of(matrix):
            self._take(matrix)

    def _takes_values_of(self, matrix: Sparse) -> bool:
        with self._exclusively():
            earlier, solver = self._matrix, self._solver
            if (
                solver is None
                or not isinstance(earlier, Sparse)
                or working_type(matrix.dtype, self._options) != self._dtype
                or not matrix.has_places_of(earlier)
            ):
                return False
            try:
                self._matrix = matrix = earlier.with_values_of(matrix)
                solver.refactor(matrix.lend_values(self._dtype))
            except BaseException:
                self._drop_solver()
                raise
            report = solver.report()
        pass_on_warnings(report, stacklevel=3)
        return True

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the matrix and its factor to a file, for `load` or the `tegula` command.

        The file appears whole or not at all. Raises `ValueError` unless the method is direct.
        """
        with self._turn() as solver:
            solver.save(path)

    def __getstate__(self) -> dict[str, Any]:
        state = {"format": _PICKLE_FORMAT, "assume_a": self._assumption, "lower": self._lower, "options": self._options}
        with self._turn() as solver:
            if solver.report().fields()["method"] not in ("cholesky", "ldl", "lu"):
                return {**state, "matrix": self._matrix.portable()}
            if _runtime.ranks() > 1:
                raise ValueError("a factor that several ranks share cannot be pickled; save it to a file")
            return {**state, "saved": contents_of(solver)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format"] > _PICKLE_FORMAT:
            raise ValueError("the factor was pickled by a later version of Tegula")
        self._choose(state["assume_a"], state["lower"], state["options"])
        if "saved" in state:
            with saved_from(state["saved"]) as saved:
                self._take(saved)
        else:
            self._take(matrix_of(state["matrix"], self._assumption, self._lower))

    def __repr__(self) -> str:
        return f"<tegula.Factor of {self._matrix.n} x {self._matrix.n} {self._dtype}>"
