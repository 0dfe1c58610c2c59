"""What differs among the array libraries. None of them is imported before the user has done so."""

import functools
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = Any
DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]


class Listing(NamedTuple):
    """A sparse matrix's arrays. In the compressed direction it has pointers in place of indices."""

    format: str
    rows: Array
    columns: Array
    values: Array


@functools.cache
def promoted(*dtypes: DType) -> DType:
    """NumPy's common type, as one of the solver's four."""
    for dtype in dtypes:
        if dtype.kind not in "biufc" or dtype.char in "gG":
            raise ValueError(f"an array has the type {dtype}, but must hold numbers of at most double precision")
    common = np.result_type(*dtypes)
    return np.result_type(common, np.float32 if common.kind in "fc" else np.float64)


@functools.cache
def in_precision_of(dtype: DType, other: DType) -> DType:
    """The type that is real or complex as the first is."""
    real = np.finfo(other).dtype
    return np.result_type(real, np.complex64) if dtype.kind == "c" else real


def _has_lines(shape: Shape, strides: Shape, step: int) -> bool:
    """Whether a matrix has contiguous rows or columns, which do not overlap."""
    return len(shape) == 2 and any(
        strides[k] == step and strides[1 - k] >= step * shape[k] and strides[1 - k] % step == 0 for k in (0, 1)
    )


class Kind:
    """NumPy's arrays and SciPy's sparse ones. A subclass stands for another library, on one device."""

    xp: Any = np
    sparse_module = "scipy.sparse"
    device: Any = None
    is_on_device = False

    def is_sparse(self, x: Any) -> bool:
        module = sys.modules.get(self.sparse_module)
        return module is not None and bool(module.issparse(x))

    def dense(self, x: Any) -> Array:
        """The user's object as an array."""
        if type(x) is np.ndarray:
            return x
        if self.is_sparse(x):
            return x.toarray()
        if "numpy.ma" in sys.modules and np.ma.is_masked(x):
            raise ValueError("an array has masked entries; fill them first")
        array = self.xp.asarray(x)
        if array.dtype == object and array.ndim > 0:
            kinds = ", ".join(sorted({type(entry).__name__ for entry in array.flat}))
            raise ValueError(f"a {type(x).__name__} of {kinds} is no array of numbers; convert its entries to float")
        if array.dtype == object:
            raise ValueError(f"a {type(x).__name__} is no array of numbers, and no sparse matrix that Tegula takes")
        return array

    def listing(self, x: Any) -> Listing:
        # Booleans and integers at one place add up in their own way.
        if x.format == "coo" and x.dtype.kind in "fc":
            return Listing("coo", x.row, x.col, x.data)
        x = x if x.format == "csc" else x.tocsr()
        indices, values = x.indices[: x.nnz], x.data[: x.nnz]
        if x.format == "csc":
            return Listing("csc", indices, x.indptr, values)
        return Listing("csr", x.indptr, indices, values)

    def container_of(self, x: Any) -> Callable[[int, Listing], Any]:
        """What makes a sparse matrix of x's class from coordinates of this kind."""
        container, coordinates = type(x), sys.modules[self.sparse_module].coo_matrix
        return lambda n, listed: container(coordinates((listed.values, (listed.rows, listed.columns)), shape=(n, n)))

    def dtype(self, x: Array) -> DType:
        return x.dtype  # type: ignore[no-any-return]

    def cast(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype == dtype else x.astype(dtype)

    def copy(self, x: Array) -> Array:
        """In C's order."""
        return x.copy(order="C")

    def has_lines(self, x: Array) -> bool:
        return x.flags.aligned and (x.flags.forc or _has_lines(x.shape, x.strides, x.itemsize))

    def is_contiguous(self, x: Array) -> bool:
        return x.flags.c_contiguous and x.flags.aligned  # type: ignore[no-any-return]

    def lend(self, x: Array, dtype: DType, contiguous: bool = False) -> object:
        """x for the library, once the work that writes it has ended. It is copied only if it must be."""
        x = self.cast(x, dtype)
        return self.export(x if (self.is_contiguous(x) if contiguous else self.has_lines(x)) else self.copy(x))

    def export(self, x: Array) -> object:
        return x

    def empty(self, shape: Shape, dtype: DType) -> tuple[Array, object]:
        """An array for a result, and the same for the library to write."""
        x = np.empty(shape, dtype)
        return x, x

    def result(self, x: Array) -> Array:
        """What `empty` gave, as an array of this kind."""
        return x

    def to_host(self, x: Array) -> Array:
        return x

    def from_host(self, x: Array) -> Array:
        return x


class CuPy(Kind):
    sparse_module = "cupyx.scipy.sparse"
    is_on_device = True

    def __init__(self, device: Any) -> None:
        self.xp = sys.modules["cupy"]
        self.device = device

    def cast(self, x: Array, dtype: DType) -> Array:
        with self.device:
            return super().cast(x, dtype)

    def copy(self, x: Array) -> Array:
        with self.device:
            return super().copy(x)

    def has_lines(self, x: Array) -> bool:
        return x.flags.forc or _has_lines(x.shape, x.strides, x.itemsize)

    def is_contiguous(self, x: Array) -> bool:
        return bool(x.flags.c_contiguous)

    def export(self, x: Array) -> object:
        with self.device:
            self.xp.cuda.get_current_stream().synchronize()
            return x.__dlpack__(stream=-1)

    # The pool may give memory that earlier work on the stream still uses, so that is waited for too.
    def empty(self, shape: Shape, dtype: DType) -> tuple[Array, object]:
        with self.device:
            x = self.xp.empty(shape, dtype)
        return x, self.export(x)

    def to_host(self, x: Array) -> Array:
        return self.xp.asnumpy(x, order="A")

    def from_host(self, x: Array) -> Array:
        with self.device:
            return self.xp.asarray(x)


class Torch(Kind):
    def __init__(self, device: Any) -> None:
        if device.type not in ("cpu", "cuda"):
            raise ValueError(f"a tensor is on the device {device}, but must be on the CPU or a CUDA device")
        self.xp = sys.modules["torch"]
        self.device = device
        self.is_on_device = device.type == "cuda"

    def _detached(self, x: Array) -> Array:
        if x.requires_grad and self.xp.is_grad_enabled():
            raise ValueError("a tensor requires a gradient, which would be lost; use tegula.torch, or detach it")
        if not self.is_sparse(x) and self.xp.autograd.forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError("a tensor has a tangent, which would be lost; Tegula's gradients are in reverse mode")
        return x.detach().resolve_conj().resolve_neg()

    def is_sparse(self, x: Any) -> bool:
        return bool(x.layout != self.xp.strided)

    def dense(self, x: Any) -> Array:
        return self._detached(x.to_dense() if self.is_sparse(x) else x)

    def listing(self, x: Any) -> Listing:
        if x.dense_dim() > 0:
            raise ValueError("a sparse tensor must have no dense dimensions")
        if x.layout == self.xp.sparse_csr:
            return Listing("csr", x.crow_indices(), x.col_indices(), self._detached(x.values()))
        if x.layout == self.xp.sparse_csc:
            return Listing("csc", x.row_indices(), x.ccol_indices(), self._detached(x.values()))
        x = x.to_sparse_coo().coalesce()
        rows, columns = x.indices()
        return Listing("coo", rows, columns, self._detached(x.values()))

    def container_of(self, x: Any) -> Callable[[int, Listing], Any]:
        layout = x.layout if x.layout in (self.xp.sparse_csr, self.xp.sparse_csc) else self.xp.sparse_coo

        def make(n: int, listed: Listing) -> Any:
            places = self.xp.stack((listed.rows, listed.columns))
            made = self.xp.sparse_coo_tensor(places, listed.values, (n, n), check_invariants=False)
            return made.coalesce().to_sparse(layout=layout)

        return make

    def dtype(self, x: Array) -> DType:
        name = str(x.dtype).removeprefix("torch.")
        if name == "complex32":
            return np.dtype(np.complex64)
        return np.dtype(np.float32 if x.is_floating_point() and x.element_size() < 4 else name)

    def cast(self, x: Array, dtype: DType) -> Array:
        return x.to(getattr(self.xp, dtype.name))

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=self.xp.contiguous_format)

    def has_lines(self, x: Array) -> bool:
        return x.is_contiguous() or _has_lines(x.shape, x.stride(), 1)

    def is_contiguous(self, x: Array) -> bool:
        return bool(x.is_contiguous())

    def export(self, x: Array) -> object:
        # A copy from a device may be on its way to pinned memory.
        if self.is_on_device or (self.xp.cuda.is_initialized() and x.is_pinned()):
            self.xp.cuda.current_stream(self.device if self.is_on_device else None).synchronize()
        return self.xp.to_dlpack(x)

    def empty(self, shape: Shape, dtype: DType) -> tuple[Array, object]:
        x = self.xp.empty(shape, dtype=getattr(self.xp, dtype.name), device=self.device)
        return x, self.export(x)

    def to_host(self, x: Array) -> Array:
        return self.cast(x, self.dtype(x)).cpu().numpy()

    def from_host(self, x: Array) -> Array:
        return self.xp.from_numpy(x).to(self.device)


class Jax(Kind):
    """Its arrays cannot be written, so results are made on the host."""

    def __init__(self, x: Array) -> None:
        self.jax = sys.modules["jax"]
        if isinstance(x, self.jax.core.Tracer):
            raise ValueError("JAX cannot trace Tegula; call it outside jit, or through jax.pure_callback")
        self.xp = self.jax.numpy
        self.device = min(x.devices(), key=lambda device: device.id)
        self.is_on_device = self.device.platform != "cpu"

    def is_sparse(self, x: Any) -> bool:
        return False

    def dense(self, x: Any) -> Array:
        return self.jax.device_put(x, self.device) if len(x.devices()) > 1 else x

    def dtype(self, x: Array) -> DType:
        return np.dtype(np.float32 if x.dtype.name == "bfloat16" else x.dtype)

    def copy(self, x: Array) -> Array:
        return x.copy()

    def is_contiguous(self, x: Array) -> bool:
        return True

    def lend(self, x: Array, dtype: DType, contiguous: bool = False) -> object:
        # It may have been told to have no doubles.
        if not self.is_on_device or self.jax.dtypes.canonicalize_dtype(dtype) != dtype:
            return NUMPY.lend(np.asarray(x), dtype, contiguous)
        return self.cast(x, dtype).block_until_ready().__dlpack__()

    def result(self, x: Array) -> Array:
        return self.from_host(x)

    def to_host(self, x: Array) -> Array:
        return np.asarray(x, self.dtype(x))

    def from_host(self, x: Array) -> Array:
        if self.jax.dtypes.canonicalize_dtype(x.dtype) != x.dtype and x.size > 0:
            single, largest = np.finfo(np.float32), np.abs(x).max(axis=0 if x.ndim < 2 else -2)
            if ((largest > single.max) | (largest > 0) & (largest < single.tiny)).any():
                raise ValueError("the result is out of the range of single precision; set jax_enable_x64")
        return self.jax.device_put(x, self.device)


NUMPY = Kind()


def kind_of(x: Any) -> Kind:
    if type(x) is np.ndarray:
        return NUMPY
    modules = sys.modules
    if "torch" in modules and isinstance(x, modules["torch"].Tensor):
        return Torch(x.device)
    if "cupy" in modules and isinstance(x, modules["cupy"].ndarray):
        return CuPy(x.device)
    if CuPy.sparse_module in modules and modules[CuPy.sparse_module].issparse(x):
        return CuPy(x.data.device)
    if "jax" in modules and isinstance(x, modules["jax"].Array):
        return Jax(x)
    return NUMPY


def on_host(x: Any) -> Array:
    kind = kind_of(x)
    return kind.to_host(kind.dense(x))
