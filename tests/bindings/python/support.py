"""Matrices, the array libraries, and programs in processes of their own."""

import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import scipy.sparse

import tegula

TYPES = [np.float32, np.float64, np.complex64, np.complex128]
LIBRARIES = ["numpy", "torch", "jax", "torch-cuda", "cupy"]


def random(shape, dtype=np.float64, seed=0):
    rng = np.random.default_rng(seed)
    imaginary = 1j * rng.standard_normal(shape) if np.dtype(dtype).kind == "c" else 0
    return (rng.standard_normal(shape) + imaginary).astype(dtype)


def general(n, dtype=np.float64, seed=1):
    return (random((n, n), dtype, seed) + 4 * np.sqrt(n) * np.eye(n)).astype(dtype)


def definite(n, dtype=np.float64, seed=1):
    a = general(n, dtype, seed)
    return a + a.conj().T


def grid(side, wind=0.0, dtype=np.float64):
    """Five points on a square, which are Hermitian and positive definite without wind."""
    twist = 0.3j if np.dtype(dtype).kind == "c" else 0
    line = scipy.sparse.diags([-1 - wind + twist, 2.5, -1 + wind - twist], [-1, 0, 1], shape=(side, side))
    return scipy.sparse.csr_array(scipy.sparse.kronsum(line, line), dtype=dtype)


def wide(x):
    x = x.toarray() if scipy.sparse.issparse(x) else np.asarray(x)
    return x.astype(np.result_type(x.dtype, np.float64))


def reference(a, b):
    return np.linalg.solve(wide(a), wide(b))


def assert_close(found, wanted, dtype=None):
    found = np.asarray(found)
    assert found.shape == np.shape(wanted)
    allowed = 500 * np.finfo(dtype or found.dtype).eps * np.abs(wanted).max(initial=0)
    assert np.abs(found - wanted).max(initial=0) <= allowed


def require_gpu():
    if not os.path.exists("/dev/nvidiactl") or not tegula.versions()["cuda"]:
        pytest.skip("needs a GPU")


class Library:
    """Moves NumPy's and SciPy's arrays to another library, and back."""

    def __init__(self, name):
        self.name = name
        self.device = "cuda" if name in ("torch-cuda", "cupy") else "cpu"
        if self.device == "cuda":
            require_gpu()
        self.module = pytest.importorskip(name.removesuffix("-cuda"))
        self.is_torch = name.startswith("torch")

    def array(self, x):
        if self.is_torch:
            return self.module.from_numpy(x).to(self.device)
        return self.module.numpy.asarray(x) if self.name == "jax" else self.module.asarray(x)

    def sparse(self, a, form):
        if self.name == "jax":
            pytest.skip("only its dense arrays are taken")
        if self.name == "cupy":
            return pytest.importorskip("cupyx.scipy.sparse").csr_matrix(a).asformat(form)
        if self.is_torch:
            return self.array(a.toarray()).to_sparse(layout=getattr(self.module, f"sparse_{form}"))
        return a.asformat(form)

    def back(self, x):
        """It must be of this library, and on its device."""
        sample = self.array(np.zeros(1))
        assert type(x) is type(sample)
        assert x.device == sample.device if self.name != "numpy" else True
        return x.cpu().numpy() if self.is_torch else x.get() if self.name == "cupy" else np.asarray(x)

    def sparse_back(self, a):
        return self.back(a.to_dense() if self.is_torch else a.toarray())


def run(program, *launcher, folder, timeout=120, **variables):
    """What it prints. It must end well, and print no error."""
    script = folder / "program.py"
    script.write_text("import numpy as np\n" + textwrap.dedent(program))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([os.path.dirname(__file__), *sys.path]), **variables}
    command = [*launcher, sys.executable, "-W", "ignore::DeprecationWarning", script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=environment, cwd=folder)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout
