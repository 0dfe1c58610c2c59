"""Differentiable solves and log-determinants for PyTorch, dense and sparse. Import it as `tegula.torch`.

Both functions take real or complex tensors, and the keyword options of `tegula.solve` but not `assume_a`.
Forward-mode differentiation and `torch.func` are refused.

>>> import torch, tegula.torch
>>> scale = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)
>>> tegula.torch.logdet((scale * torch.eye(3, dtype=torch.float64)).to_sparse()).backward()
>>> round(scale.grad.item(), 12)
1.5
"""

import cmath
from collections.abc import Callable
from typing import Any, Unpack

import torch

import tegula
from tegula._arrays import in_precision_of, kind_of, promoted
from tegula._matrices import require_square
from tegula._options import Options, require_known, working_type

__all__ = ["logdet", "solve"]


class _Factored:
    """A matrix's factor and, if it is sparse, the places of its values."""

    def __init__(self, a: torch.Tensor, options: Options) -> None:
        self.places: torch.Tensor | None = None
        if a.layout == torch.strided:
            self.values = a
        elif a.layout in (torch.sparse_csr, torch.sparse_csc):
            by_rows = a.layout == torch.sparse_csr
            starts, across = (a.crow_indices(), a.col_indices()) if by_rows else (a.ccol_indices(), a.row_indices())
            along = torch.repeat_interleave(starts.diff())
            self.places, self.values = torch.stack((along, across) if by_rows else (across, along)), a.values()
        else:
            a = a.to_sparse_coo().coalesce()
            self.places, self.values = a.indices(), a.values()
        self.factor = tegula.Factor(a.detach(), **options)

    def outer(self, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
        """left rightᴴ, at the values' places."""
        if self.places is None:
            return left @ right.mH
        rows, columns = self.places
        return (left[rows] * right[columns].conj()).sum(dim=1)


class _Solve(torch.autograd.Function):
    """x = A⁻¹ b, or A⁻ᴴ b. Its gradient is such a solve too, and so has one itself."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, b: torch.Tensor, a: _Factored, is_adjoint: bool) -> torch.Tensor:
        x: torch.Tensor = a.factor.solve(b, "H" if is_adjoint else "N")
        ctx.save_for_backward(values, x)
        ctx.a, ctx.is_adjoint = a, is_adjoint
        return x

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        values, x = ctx.saved_tensors
        of_b = _Solve.apply(values, gradient, ctx.a, not ctx.is_adjoint)
        if not ctx.needs_input_grad[0]:
            return None, of_b, None, None
        of_values = -(ctx.a.outer(x, of_b) if ctx.is_adjoint else ctx.a.outer(of_b, x))
        return (of_values if values.is_complex() else of_values.real), of_b, None, None


class _AdjointInverse(torch.autograd.Function):
    """A⁻ᴴ at the values' places: for a sparse factor, the selected inverse."""

    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, a: _Factored) -> torch.Tensor:
        ctx.is_dense = a.places is None
        entries = a.factor.inverse().T if a.places is None else a.factor.inverse_entries(a.places[1], a.places[0])
        inverse: torch.Tensor = entries.conj().resolve_conj().to(values.dtype)
        ctx.save_for_backward(inverse)
        return inverse

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        if not ctx.is_dense:
            raise NotImplementedError("a sparse log-determinant has no second derivative here")
        (inverse,) = ctx.saved_tensors
        return -inverse @ gradient.mH @ inverse, None


class _LogDeterminant(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: torch.Tensor, a: _Factored) -> torch.Tensor:
        sign, logarithm = a.factor.slogdet()
        if values.is_complex():
            logarithm = complex(logarithm, cmath.phase(sign))
        elif sign < 0:
            raise tegula.NumericalFailure("the determinant is negative, so it has no real logarithm")
        ctx.save_for_backward(values)
        ctx.a = a
        return values.new_tensor(logarithm)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return gradient * _AdjointInverse.apply(*ctx.saved_tensors, ctx.a), None


def _require_tensors_and(options: Options, *arrays: object) -> None:
    """`assume_a` is no option here, since a gradient would have to leave out what was not read."""
    require_known(options, Options.__annotations__)
    for array in arrays:
        if not isinstance(array, torch.Tensor):
            raise ValueError(f"tegula.torch takes tensors, and not a {type(array).__name__}")


def _types_for(a: torch.Tensor, b: torch.Tensor, options: Options) -> tuple[torch.dtype, torch.dtype]:
    """Those that a and b are solved in."""
    of_a = kind_of(a).dtype(a)
    common = working_type(promoted(of_a, kind_of(b).dtype(b)), options)
    return getattr(torch, in_precision_of(of_a, common).name), getattr(torch, common.name)


def _over_stack(work: Callable[..., torch.Tensor], shape: torch.Size, *stacks: torch.Tensor) -> torch.Tensor:
    if shape.numel() == 0:
        raise ValueError("the stack is empty")
    members = (stack.expand(*shape, -1, -1).flatten(end_dim=-3).unbind() for stack in stacks)
    results = torch.stack([work(*each) for each in zip(*members, strict=True)])
    return results.unflatten(0, shape)


def solve(a: torch.Tensor, b: torch.Tensor, **options: Unpack[Options]) -> torch.Tensor:
    """Solve a x = b as `tegula.solve` does, with derivatives of any order by `a` and `b`.

    `a` is a dense matrix, a stack of those, or a sparse tensor in COO or CSR. As in NumPy, `b` is a vector only if
    it has one dimension. The factor is kept for the backward pass. The gradient of a sparse matrix has its pattern.
    """
    _require_tensors_and(options, a, b)
    if not (torch.is_grad_enabled() and (a.requires_grad or b.requires_grad)):
        return tegula.solve(a, b, **options)
    if b.ndim == 1:
        return solve(a, b[:, None], **options)[..., 0]
    if a.ndim > 2 and a.layout == torch.strided:
        shape = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
        return _over_stack(lambda one, sides: solve(one, sides, **options), shape, a, b)
    require_square(a.shape)
    if b.ndim > 2:
        columns = b.movedim(-2, 0)
        return solve(a, columns.flatten(start_dim=1), **options).reshape(columns.shape).movedim(0, -2)
    of_a, of_b = _types_for(a, b, options)
    factored = _Factored(a.to(of_a), options)
    return _Solve.apply(factored.values, b.to(of_b), factored, False).to(of_b)


def logdet(a: torch.Tensor, **options: Unpack[Options]) -> torch.Tensor:
    """Give log det a, with its gradient.

    `a` is a dense matrix, a stack of those, or a sparse tensor in COO or CSR. A dense matrix has second derivatives
    too. For a sparse one there is only the gradient, which has its pattern and takes about two factorizations.
    Raises `tegula.NumericalFailure` for a real matrix with a negative determinant.
    """
    _require_tensors_and(options, a)
    if a.ndim > 2 and a.layout == torch.strided:
        return _over_stack(lambda one: logdet(one, **options), a.shape[:-2], a)
    require_square(a.shape)
    factored = _Factored(a.to(_types_for(a, a, options)[0]), options)
    return _LogDeterminant.apply(factored.values, factored)
