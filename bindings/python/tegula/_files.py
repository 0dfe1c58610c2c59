"""The readers of the command's formats."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

from tegula import _native
from tegula._arrays import Array, Listing
from tegula._matrices import scipy_array
from tegula._options import require_known


class Form(TypedDict, total=False):
    format: Literal["auto", "table", "triplets", "triplets0", "matrix-market", "harwell-boeing", "inla"]
    header: bool | None
    columns: str | Sequence[str]
    decimal: Literal["point", "comma"] | None


def _native_form(form: Form) -> _native.FileForm:
    require_known(form, Form.__annotations__)
    columns = form.get("columns", ())
    names = columns.split(",") if isinstance(columns, str) else list(columns)
    if not all(isinstance(name, str) for name in names):
        raise ValueError("columns must be text: their names, or their numbers from 1, as in '1,3-5'")
    return _native.FileForm(form.get("format", "auto"), form.get("header"), names, form.get("decimal"))


def _array_of(contents: "_native.Contents") -> Any:
    shape, notes, values, places = contents
    for note in notes:
        warnings.warn(note, stacklevel=3)
    if places is None:
        return values.reshape(shape, order="F")
    return scipy_array(shape, Listing("coo", places[0], places[1], values)).tocsr()


def read_matrix(path: str | os.PathLike[str], **form: Unpack[Form]) -> Any:
    """Read a square matrix: as a NumPy array or, from a list of entries, as SciPy's CSR.

    The format is found from the contents: Matrix Market, Harwell-Boeing, tables, triplets, and the files of
    NumPy, SciPy, MATLAB, Octave and PETSc. "FILE:NAME" is one of several arrays in a file. A file that can be
    read in two ways raises `ValueError`, which names the keyword that settles it: `format`, `header`, `columns`
    or `decimal`. What the reader leaves out, such as a header, is told in a warning.

    >>> _ = (folder / "A.csv").write_text("4;1,5\\n1,5;3\\n")
    >>> tegula.read_matrix(folder / "A.csv", decimal="comma")
    array([[4. , 1.5],
           [1.5, 3. ]])
    """
    return _array_of(_native.read_matrix(os.fspath(path), _native_form(form)))


def read_rectangular(path: str | os.PathLike[str], **form: Unpack[Form]) -> Any:
    """Read a matrix of any shape, for `lstsq`, as `read_matrix` does."""
    return _array_of(_native.read_rectangular(os.fspath(path), _native_form(form)))


def read_vectors(path: str | os.PathLike[str], rows: int, **form: Unpack[Form]) -> Array:
    """Read right-hand sides of so many rows, as `read_matrix` does. One comes as a vector."""
    columns = _array_of(_native.read_vectors(os.fspath(path), rows, _native_form(form)))
    return columns[:, 0] if columns.shape[1] == 1 else columns


def read_points(path: str | os.PathLike[str], **form: Unpack[Form]) -> Array:
    """Read a row of coordinates for each point, from a table or an .obj or .vert file."""
    return _array_of(_native.read_points(os.fspath(path), _native_form(form)))
