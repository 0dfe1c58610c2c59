"""Stacks of dense systems, which are solved one after the other."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from tegula._arrays import NUMPY, Array, DType, Kind, Shape, kind_of, promoted
from tegula._factor import Factor, SignAndLogarithm
from tegula._matrices import LARGEST_SMALL, Band, Kernel, require_square
from tegula._sides import Sides


@dataclasses.dataclass(eq=False)
class Stack:
    """Matrices, or their factors, by their indices."""

    members: Array
    shape: Shape
    n: int
    dtype: DType
    kind: Kind

    def each(self, work: Callable[[Any, Shape], Any], shape: Shape | None = None) -> Array:
        """An array of the results of work(member, index), over a shape that the stack is broadcast to."""
        results = np.empty(self.shape if shape is None else shape, object)
        for index in np.ndindex(results.shape):
            own = tuple(i % size for i, size in zip(index[len(index) - len(self.shape) :], self.shape, strict=True))
            try:
                results[index] = work(self.members[own], index)
            except Exception as error:
                error.add_note(f"in the stack's matrix {list(own)}")
                raise
        return results

    def solve_each(
        self, solve: Callable[[Any, Array, Any], tuple[Array, Any]], b: Any, x0: Any, dtype: DType
    ) -> tuple[Array, Array]:
        """By solve(member, b, x0), which gives x and a report. As in NumPy, b is one vector or has matrices."""
        sides = Sides(b, self.n)
        of_one = tuple(sides.array.shape[-2:])
        shape = np.broadcast_shapes(self.shape, sides.array.shape[:-2])
        given = np.broadcast_to(sides.kind.to_host(sides.array), shape + of_one)
        guess = None if x0 is None else np.broadcast_to(sides.guess_from(x0), given.shape)
        x = np.empty(given.shape, promoted(dtype, sides.dtype))

        def solve_at(member: Any, index: Shape) -> Any:
            x[index], report = solve(member, given[index], None if guess is None else guess[index])
            return report

        reports = self.each(solve_at, shape)
        return sides.kind.from_host(x), reports


def stack_of(a: Any) -> Stack | None:
    if isinstance(a, (Band, Kernel)) or (a.ndim if hasattr(a, "ndim") else np.ndim(a)) <= 2:
        return None
    kind = kind_of(a)
    if kind.is_sparse(a):
        raise ValueError(f"a sparse a must be one matrix, but has the shape {tuple(a.shape)}")
    array = kind.dense(a)
    require_square(array.shape[-2:])
    n = array.shape[-1]
    # The cores solve small ones, which so cross the bus together.
    members = kind.to_host(array) if n <= LARGEST_SMALL else array
    return Stack(members, tuple(array.shape[:-2]), n, kind.dtype(array), kind)


class FactorStack:
    """The factors of a stack of dense matrices, as `factor` gives them.

    Its methods act as those of `Factor` do, and their results have the stack's dimensions first. Indexing it gives
    one `Factor`, or an array of them.

    >>> f = tegula.factor(np.arange(1.0, 4.0)[:, None, None] * np.eye(2))
    >>> np.exp(f.slogdet().logabsdet).round(12), f[2].solve([3.0, 6.0]).round(12)
    (array([1., 4., 9.]), array([1., 2.]))
    """

    def __init__(self, matrices: Stack, make: Callable[[Any], Factor]) -> None:
        """Do not call this: `factor` makes a `FactorStack` from a stack of matrices."""
        self._keep(matrices, matrices.each(lambda a, _: make(a)))

    def _keep(self, matrices: Stack, factors: Array) -> None:
        dtype = factors.flat[0].dtype if factors.size > 0 else promoted(matrices.dtype)
        self._stack = dataclasses.replace(matrices, members=factors, dtype=dtype)

    def _gather(self, of_one: Shape, work: Callable[[Factor], Array]) -> Array:
        found = np.empty(self._stack.shape + of_one, self.dtype)

        def fill(member: Factor, index: Shape) -> None:
            result = work(member)
            found[index] = kind_of(result).to_host(result)

        self._stack.each(fill)
        return self._stack.kind.from_host(found)

    def __getitem__(self, index: Any) -> Any:
        """One `Factor`, or an array of them."""
        return self._stack.members[index]

    @property
    def shape(self) -> Shape:
        """The shape of the stack, with the matrices' two dimensions last."""
        return (*self._stack.shape, self._stack.n, self._stack.n)

    @property
    def dtype(self) -> DType:
        """The type that the factors work in."""
        return self._stack.dtype

    @property
    def report(self) -> Array:
        """A NumPy array with each factor's `Report`."""
        return self._stack.each(lambda f, _: f.report)

    @property
    def rcond(self) -> Array:
        """A NumPy array with each matrix's estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁)."""
        return self._stack.each(lambda f, _: f.rcond).astype(float)

    def solve(self, b: Any, trans: Literal["N", "T", "H"] = "N", *, x0: Any = None) -> Array:
        """Solve with each matrix, as `Factor.solve` does. `b` is one vector, or is broadcast as in
        `numpy.linalg.solve`.
        """
        return self._stack.solve_each(lambda f, own, guess: (f.solve(own, trans, x0=guess), None), b, x0, self.dtype)[0]

    def slogdet(self) -> SignAndLogarithm:
        """Give the determinants' signs and the logarithms of their magnitudes, as two NumPy arrays."""
        both = self._stack.each(lambda f, _: f.slogdet())
        signs, logarithms = np.frompyfunc(tuple, 1, 2)(both)
        return SignAndLogarithm(signs.astype(self.dtype), logarithms.astype(float))

    def inertia(self) -> Array:
        """Give a NumPy array with the `Inertia` of each matrix, which must be Hermitian."""
        return self._stack.each(lambda f, _: f.inertia())

    def inverse_diagonal(self) -> Array:
        """Give the diagonal of each matrix's inverse."""
        return self._gather((self._stack.n,), Factor.inverse_diagonal)

    def inverse(self) -> Array:
        """Give each matrix's inverse."""
        return self._gather((self._stack.n, self._stack.n), Factor.inverse)

    def sample(
        self, size: int | None = None, rng: Any = None, *, covariance: Literal["inverse", "matrix"] = "inverse"
    ) -> Array:
        """Draw independent normal samples for each matrix, as `Factor.sample` does."""
        generator = np.random.default_rng(rng)
        of_one = (self._stack.n,) if size is None else (size, self._stack.n)
        return self._gather(of_one, lambda f: f.sample(size, generator, covariance=covariance))

    def refactor(self, a: Any) -> None:
        """Factor another stack of as many matrices, with the same options. If one fails, the old factors all stay."""
        matrices = stack_of(a)
        if matrices is None or matrices.shape != self._stack.shape:
            raise ValueError(f"a must be a stack of the shape {self._stack.shape}")
        self._keep(matrices, matrices.each(lambda one, index: self[index]._with_same_options(one)))

    def __getstate__(self) -> dict[str, Any]:
        return {"factors": self._stack.members, "n": self._stack.n, "dtype": self.dtype}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._stack = Stack(state["factors"], state["factors"].shape, state["n"], state["dtype"], NUMPY)

    def __repr__(self) -> str:
        return f"<tegula.FactorStack of {' x '.join(map(str, self.shape))} {self.dtype}>"
