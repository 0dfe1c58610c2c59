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
    """Read a square matrix, as a NumPy array or, if the file lists entries, as SciPy's CSR.

    The format is found from the contents: Matrix Market, Harwell-Boeing, tables, triplets, and the files of NumPy,
    SciPy, MATLAB, Octave and PETSc. The path `"FILE:NAME"` picks one of several arrays in a file. What the reader
    leaves out, such as a header, is told in a warning.

    A malformed file raises `ValueError`. So does one that can be read in two ways, and the message then names the
    keyword that settles it:

    - `format`: "table", "triplets", "triplets0" (counted from 0), "matrix-market", "harwell-boeing" or "inla".
    - `header`: whether a line of column names stands above the rows.
    - `columns`: the columns to take, as text. Give names, numbers from 1 or ranges, as in `"1,3-5"` or `["x", "y"]`.
    - `decimal`: the decimal mark, "point" or "comma".

    >>> _ = (folder / "A.csv").write_text("4;1,5\\n1,5;3\\n")
    >>> tegula.read_matrix(folder / "A.csv", decimal="comma")
    array([[4. , 1.5],
           [1.5, 3. ]])
    """
    return _array_of(_native.read_matrix(os.fspath(path), _native_form(form)))


def read_rectangular(path: str | os.PathLike[str], **form: Unpack[Form]) -> Any:
    """Read a matrix of any shape, for `lstsq`. The formats and keywords are those of `read_matrix`."""
    return _array_of(_native.read_rectangular(os.fspath(path), _native_form(form)))


def read_vectors(path: str | os.PathLike[str], rows: int, **form: Unpack[Form]) -> Array:
    """Read right-hand sides with this number of rows, as the columns of a NumPy array.

    A single right-hand side comes as a vector, and may be one row in the file. The formats and keywords are those of
    `read_matrix`.
    """
    columns = _array_of(_native.read_vectors(os.fspath(path), rows, _native_form(form)))
    return columns[:, 0] if columns.shape[1] == 1 else columns


def read_points(path: str | os.PathLike[str], **form: Unpack[Form]) -> Array:
    """Read the points of a `Kernel`, as a NumPy array with a row of coordinates for each.

    The file is a table or an array, or has the vertices of a mesh (.obj or .vert). The keywords are those of
    `read_matrix`.
    """
    return _array_of(_native.read_points(os.fspath(path), _native_form(form)))
