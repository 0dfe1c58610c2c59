"""Matrices in the forms that users hold, on their way to the library."""

from __future__ import annotations

import contextlib
import dataclasses
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from tegula import _native, _runtime
from tegula._arrays import NUMPY, Array, DType, Kind, Listing, kind_of, on_host, promoted

# The library copies a dense matrix up to this order, so its user may change it.
LARGEST_SMALL = _native.largest_small_order()


@dataclasses.dataclass(frozen=True, eq=False)
class Band:
    """A band matrix, in the layout of `scipy.linalg.solve_banded`.

    With `assume_a="pos"` or `"her"` it holds one triangle, as for `solveh_banded`, so `below` or `above` must be 0.

    >>> a = tegula.Band([[0, -1, -1], [2, 2, 2], [-1, -1, 0]], below=1, above=1)
    >>> tegula.solve(a, [0, 0, 4]).round(12)
    array([1., 2., 3.])
    """

    diagonals: Any
    """An array with a row for each diagonal. Entry (i, j) of the matrix is `diagonals[above + i - j, j]`."""
    below: int
    """The number of diagonals under the main one."""
    above: int
    """The number of diagonals over the main one."""


@dataclasses.dataclass(frozen=True, eq=False)
class Kernel:
    """A matrix whose entry (i, j) is a function of the distance between points i and j.

    Pass it to `solve`, `factor` or `GaussianProcess`. If the points are many, the matrix is compressed and never
    formed.

    >>> covariance = tegula.Kernel([0.0, 1.0], "exponential", length=1 / np.log(2))
    >>> tegula.solve(covariance, [2.0, 2.5]).round(9)
    array([1., 2.])
    """

    points: Any
    """The points, with a row of coordinates for each. Points on a line may be a vector.

    A covariance takes any number of coordinates, but gets a dense factor if there are more than three. The other
    kernels take up to three.
    """
    name: str
    """The function of the distance r, with the length L and the wavenumber K.

    - "exponential" is exp(−r/L), "gaussian" is exp(−r²/2L²), and "matern32" and "matern52" are Matérn's with ν = 3/2
      and 5/2. These are the covariances, and give 1 on the diagonal.
    - "laplace" is 1/r, "yukawa" is exp(−r/L)/r, and "helmholtz" is exp(iKr)/r. These give 0 on the diagonal.
    """
    _: dataclasses.KW_ONLY
    length: Any = 0.0
    """The length L, which all kernels but "laplace" and "helmholtz" need. A covariance takes one for each coordinate
    too.
    """
    wavenumber: float = 0.0
    """The wavenumber K, which "helmholtz" needs."""
    diagonal: Any = 0.0
    """A number, or one for each point, that is added to the diagonal: a nugget or a self-interaction."""
    variance: float = 1.0
    """A factor of the kernel. It does not multiply `diagonal`."""
    lon_lat: bool = False
    """Whether the first two coordinates are degrees east and north.

    They then share one length, and their distance is the chord of a sphere.
    """
    radius: float = 6371.0
    """The radius of the sphere for `lon_lat`. The default is the Earth's, in kilometres."""

    def product_at(self, points: Any, x: Any, *, tolerance: float = 1e-8) -> Array:
        """Give K x, where K is the kernel between these other points (rows) and its own points (columns).

        `diagonal` is not added. The product is exact unless both sets of points are large. K is then compressed, to
        a relative error of `tolerance`.

        >>> tegula.Kernel([0.0, 2.0], "laplace").product_at([1.0, 4.0], [1.0, 2.0])
        array([3.  , 1.25])
        """
        matrix, columns = OfKernel(self), on_host(x)
        if columns.dtype.kind == "c" and matrix.dtype.kind != "c":
            real, imaginary = (
                self.product_at(points, part, tolerance=tolerance) for part in (columns.real, columns.imag)
            )
            return kind_of(x).from_host(real + 1j * imaginary)
        at, lines = matrix.new_points(points), matrix.lines_of(columns, "x")
        with _runtime.Call(), contextlib.closing(matrix.native(matrix.dtype)) as native:
            product = _native.product_at(native, at, lines, tolerance)
        return kind_of(x).from_host(product.reshape((*lines.shape[:-1], len(at))).T)


class Matrix:
    """One of these, with the triangle that is read: the lower, the upper, or both for None."""

    #: Its rows.
    n: int
    dtype: DType
    kind: Kind = NUMPY
    is_lower: bool | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.n

    def native(self, dtype: DType) -> _native.Matrix:
        raise NotImplementedError

    def kept(self, is_listed: bool) -> Matrix:
        """The same, with a copy of whatever the library copies, and which its user may so change.

        The library makes a list of any matrix for an iterative method.
        """
        return self

    def portable(self) -> object:
        """As a user would pass it, in host memory."""
        raise NotImplementedError

    def sparse_like(self, listed: Listing) -> Any:
        """A sparse matrix from coordinates in host memory."""
        return scipy_array(self.shape, listed).tocsr()


def scipy_array(shape: tuple[int, int], listed: Listing) -> Any:
    import scipy.sparse

    form, rows, columns, values = listed
    arrays = {"coo": (values, (rows, columns)), "csr": (values, columns, rows), "csc": (values, rows, columns)}
    return getattr(scipy.sparse, f"{form}_array")(arrays[form], shape=shape)


def require_square(shape: tuple[int, ...]) -> None:
    if len(shape) != 2 or shape[0] != shape[1]:
        remedy = "; tegula.lstsq solves it in the sense of least squares" if len(shape) == 2 else ""
        raise ValueError(f"a must be a square matrix, but has the shape {tuple(shape)}{remedy}")


class Dense(Matrix):
    def __init__(self, array: Array, kind: Kind, is_lower: bool | None = None) -> None:
        self.array, self.kind, self.is_lower = array, kind, is_lower
        self.n = array.shape[0]
        self.dtype = kind.dtype(array)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.array.shape[1]

    def native(self, dtype: DType) -> _native.Matrix:
        return _native.Matrix.dense(self.kind.lend(self.array, dtype), self.is_lower)

    def kept(self, is_listed: bool) -> Matrix:
        is_copied = is_listed or max(self.shape) <= LARGEST_SMALL
        return Dense(self.kind.copy(self.array), self.kind, self.is_lower) if is_copied else self

    def portable(self) -> object:
        return self.kind.to_host(self.array)


@dataclasses.dataclass(eq=False)
class Sparse(Matrix):
    n: int
    columns: int
    listed: Listing
    container: Callable[[int, Listing], Any]
    kind: Kind = NUMPY
    is_lower: bool | None = None

    def __post_init__(self) -> None:
        self.dtype = self.kind.dtype(self.listed.values)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n, self.columns

    def lend_values(self, dtype: DType) -> object:
        return self.kind.lend(self.listed.values, dtype, contiguous=True)

    def native(self, dtype: DType) -> _native.Matrix:
        rows, columns = (
            self.kind.lend(indices, np.promote_types(self.kind.dtype(indices), np.int32), contiguous=True)
            for indices in (self.listed.rows, self.listed.columns)
        )
        return _native.Matrix.sparse(
            self.listed.format, self.shape, rows, columns, self.lend_values(dtype), self.is_lower
        )

    def _with_arrays(self, change: Callable[[Array], Array]) -> Listing:
        return Listing(self.listed.format, *map(change, self.listed[1:]))

    def kept(self, is_listed: bool) -> Matrix:
        return dataclasses.replace(self, listed=self._with_arrays(self.kind.copy))

    def portable(self) -> object:
        return scipy_array(self.shape, self._with_arrays(self.kind.to_host))

    def sparse_like(self, listed: Listing) -> Any:
        return self.container(self.n, Listing("coo", *map(self.kind.from_host, listed[1:])))

    def with_values_of(self, other: Sparse) -> Sparse:
        return dataclasses.replace(other, listed=self.listed._replace(values=other.kind.copy(other.listed.values)))

    def has_places_of(self, other: Sparse) -> bool:
        def outline(a: Sparse) -> tuple[object, ...]:
            return a.n, a.listed.format, a.listed.values.shape, type(a.kind), a.kind.device

        own, others = self.listed, other.listed
        return (
            outline(self) == outline(other)
            and bool((own.rows == others.rows).all())
            and bool((own.columns == others.columns).all())
        )


class Banded(Matrix):
    def __init__(self, band: Band, is_hermitian: bool) -> None:
        self.kind = kind_of(band.diagonals)
        self.diagonals = self.kind.dense(band.diagonals)
        self.below, self.above = operator.index(band.below), operator.index(band.above)
        if min(self.below, self.above) < 0:
            raise ValueError("a band cannot have a negative number of diagonals")
        if self.diagonals.ndim != 2 or self.diagonals.shape[0] != self.below + self.above + 1:
            raise ValueError(
                f"the band needs a row for each of its {self.below + self.above + 1} diagonals, "
                f"but has the shape {tuple(self.diagonals.shape)}"
            )
        if is_hermitian and self.below > 0 and self.above > 0:
            raise ValueError("with assume_a a band is one triangle, so below or above must be 0")
        self.is_lower = self.above == 0 if is_hermitian else None
        self.n = self.diagonals.shape[1]
        self.dtype = self.kind.dtype(self.diagonals)

    def native(self, dtype: DType) -> _native.Matrix:
        columns = self.kind.lend(self.diagonals.T, dtype, contiguous=True)
        return _native.Matrix.band(columns, self.below, self.above, self.is_lower)

    def kept(self, is_listed: bool) -> Matrix:
        if self.kind.is_contiguous(self.diagonals.T) and not is_listed:
            return self
        return Banded(Band(self.kind.copy(self.diagonals.T).T, self.below, self.above), self.is_lower is not None)

    def portable(self) -> object:
        return Band(self.kind.to_host(self.diagonals), self.below, self.above)


def _real_copy(numbers: Any, what: str) -> Array:
    array = on_host(numbers)
    if promoted(array.dtype).kind == "c":
        raise ValueError(f"{what} must be real")
    return np.array(array, np.float64, order="C")


class OfKernel(Matrix):
    def __init__(self, kernel: Kernel) -> None:
        points = _real_copy(kernel.points, "the points")
        if points.ndim not in (1, 2) or points.size == 0:
            raise ValueError("there must be points, with a row for each")
        length, diagonal = _real_copy(kernel.length, "the length"), _real_copy(kernel.diagonal, "the diagonal")
        if length.ndim > 1:
            raise ValueError(f"the length has the shape {length.shape}; give a number, or one for each coordinate")
        if diagonal.shape not in ((), (len(points),)):
            raise ValueError(f"the diagonal has the shape {diagonal.shape}; give a number, or one for each point")
        if any(np.ndim(number) > 0 for number in (kernel.wavenumber, kernel.variance, kernel.radius)):
            raise ValueError("a kernel's wavenumber, variance and radius are single numbers")
        self.n = len(points)
        self.kernel = dataclasses.replace(kernel, points=points.reshape(self.n, -1), length=length, diagonal=diagonal)
        self.dtype = np.dtype(np.complex128 if kernel.name == "helmholtz" else np.float64)

    def new_points(self, points: Any) -> Array:
        """With a row for each."""
        rows, dimensions = _real_copy(points, "the new points"), self.kernel.points.shape[1]
        if rows.shape[1:] != (dimensions,) and (rows.ndim, dimensions) != (1, 1):
            raise ValueError(f"the new points need a row of {dimensions} for each, but have the shape {rows.shape}")
        return rows

    def lines_of(self, columns: Array, what: str) -> Array:
        """A copy with a row for each column."""
        if columns.ndim not in (1, 2) or len(columns) != self.n:
            raise ValueError(f"{what} must have {self.n} rows, one for each point, but has the shape {columns.shape}")
        return np.array(columns.T, self.dtype, order="C")

    def native(self, dtype: DType) -> _native.Matrix:
        of = self.kernel
        lengths = of.length.ravel().tolist()
        formula = _native.Formula.of(
            of.name, lengths, of.wavenumber, of.diagonal, of.variance, bool(of.lon_lat), of.radius
        )
        return _native.kernel_matrix(_runtime.running(), of.points, of.points.shape[1], formula)

    def portable(self) -> object:
        return self.kernel


_LONG_NAMES = {"gen": "general", "sym": "symmetric", "her": "hermitian", "pos": "positive definite"}

# SciPy's assumptions that the library has no form for, by the matrix that they stand for.
_PARTS: dict[str, Callable[[Any, Array], Array]] = {
    "upper triangular": lambda xp, a: xp.triu(a),
    "lower triangular": lambda xp, a: xp.tril(a),
    "diagonal": lambda xp, a: xp.tril(xp.triu(a)),
    "tridiagonal": lambda xp, a: xp.tril(xp.triu(a, -1), 1),
}


def assumption_of(assume_a: str | None) -> str:
    if assume_a is None or assume_a == "banded":
        return "general"
    if assume_a not in (known := [*_LONG_NAMES, *_LONG_NAMES.values(), *_PARTS]):
        raise ValueError(f"assume_a is {assume_a!r}, but must be one of {', '.join(map(repr, known))}")
    return _LONG_NAMES.get(assume_a, assume_a)


def array_of(a: Any, is_lower: bool | None, check_shape: Callable[[tuple[int, ...]], None]) -> Dense | Sparse:
    kind = kind_of(a)
    if type(a) is not np.ndarray and kind.is_sparse(a):
        check_shape(a.shape)
        return Sparse(a.shape[0], a.shape[1], kind.listing(a), kind.container_of(a), kind, is_lower)
    array = kind.dense(a)
    check_shape(array.shape)
    return Dense(array, kind, is_lower)


def matrix_of(a: Any, assumption: str, lower: bool) -> Matrix:
    is_lower = None if assumption == "general" or assumption in _PARTS else bool(lower)
    kind = kind_of(a)
    matrix: Matrix
    if isinstance(a, Kernel):
        matrix = OfKernel(a)
    elif isinstance(a, Band):
        matrix = Banded(a, is_hermitian=is_lower is not None)
    else:
        matrix = array_of(a, is_lower, require_square)
    if assumption not in _PARTS and (assumption != "symmetric" or matrix.dtype.kind != "c"):
        return matrix
    if not isinstance(matrix, Dense):
        raise ValueError(f"assume_a={assumption!r} is for a dense array here; give the whole matrix without it")
    if assumption in _PARTS:
        return Dense(_PARTS[assumption](kind.xp, matrix.array), kind)
    stored = matrix.array if lower else matrix.array.T
    return Dense(kind.xp.tril(stored) + kind.xp.tril(stored, -1).T, kind)
