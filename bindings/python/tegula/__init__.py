"""Linear systems on cores and GPUs, with every answer checked against the matrix.

- `solve` solves a square system, and `factor` keeps the factor for more solves, determinants and inverses.
- `lstsq` and `qr` solve least-squares problems.
- `Kernel` and `GaussianProcess` work with matrices that are given by points.
- `read_matrix`, `read_vectors` and `load` read files.
- `start` chooses the hardware, and `trace` records where the time goes.
- `tegula.torch` has differentiable solves and log-determinants.

Arrays may be those of NumPy, SciPy, CuPy, PyTorch or JAX. Calls release the GIL, threads may call at once, and
Ctrl-C ends a call once its running tasks have ended. Error messages count rows from 1, and attributes from 0.

The examples assume the imports below. Where one uses `folder`, that is the `pathlib.Path` of any directory.

>>> import numpy as np, tegula
>>> a = np.array([[4.0, 1.0], [1.0, 3.0]])
>>> tegula.solve(a, [6.0, 7.0]).round(12)
array([1., 2.])
>>> round(tegula.factor(a).slogdet().logabsdet, 6)
2.397895
"""

from tegula import _blas  # noqa: F401
from tegula._errors import AccuracyWarning, NotConverged, NotPositiveDefinite, NumericalFailure, Singular
from tegula._factor import Factor, SignAndLogarithm
from tegula._files import read_matrix, read_points, read_rectangular, read_vectors
from tegula._gaussian import Estimate, GaussianProcess, Gradient
from tegula._lstsq import LstsqReport, Qr, lstsq, qr
from tegula._matrices import Band, Kernel
from tegula._report import Inertia, Report
from tegula._runtime import Hardware, hardware, start, stop, versions
from tegula._solve import factor, load, solve
from tegula._stack import FactorStack
from tegula._trace import Trace, trace

__version__ = versions()["tegula"]

__all__ = [
    "AccuracyWarning",
    "Band",
    "Estimate",
    "Factor",
    "FactorStack",
    "GaussianProcess",
    "Gradient",
    "Hardware",
    "Inertia",
    "Kernel",
    "LstsqReport",
    "NotConverged",
    "NotPositiveDefinite",
    "NumericalFailure",
    "Qr",
    "Report",
    "SignAndLogarithm",
    "Singular",
    "Trace",
    "factor",
    "hardware",
    "load",
    "lstsq",
    "qr",
    "read_matrix",
    "read_points",
    "read_rectangular",
    "read_vectors",
    "solve",
    "start",
    "stop",
    "trace",
    "versions",
]

# Pickles name their classes, and must outlast our private modules.
for _name in __all__:
    globals()[_name].__module__ = __name__
