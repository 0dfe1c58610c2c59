import numpy as np
import pytest
import scipy.sparse
from support import TYPES, assert_close, grid, random, wide

import tegula


def least_norm(a, b):
    return np.linalg.pinv(wide(a), 1e-10) @ wide(b)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("shape", [(700, 40), (9, 30)])
def test_dense_in_every_library(library, dtype, shape):
    a = random(shape, dtype)
    for b in random(shape[0], dtype, 1), random((shape[0], 3), dtype, 1):
        x, report = tegula.lstsq(library.array(a), library.array(b), report=True)
        assert library.back(x).dtype == dtype
        assert_close(library.back(x), least_norm(a, b))
        assert report.rank == min(shape)
        assert np.allclose(report.residual_norm, np.linalg.norm(b - a @ least_norm(a, b), axis=0), atol=1e-4)
        assert np.shape(report.residual_norm) == b.shape[1:]


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_sparse_in_every_library(library, form):
    tall = scipy.sparse.csr_array(scipy.sparse.vstack([grid(6, 0.4), grid(6)]))
    for a in tall, tall.T:
        b = random(a.shape[0])
        x, report = tegula.lstsq(library.sparse(a, form), library.array(b), report=True)
        assert_close(library.back(x), least_norm(a, b))
        assert report.method == "augmented"


def test_strides_types_and_stacks():
    a = random((60, 12))
    for view in np.asfortranarray(a), a[::2, ::3], a[::-1], a[:, :1], a[:1], (10 * a).astype(int), a.T:
        for b in random(len(view), np.complex128), random((2, len(view), 3)), random((len(view), 0)):
            assert_close(tegula.lstsq(view, b), least_norm(view, b))
    assert tegula.lstsq(a.astype(np.float32), a[:, 0]).dtype == np.float64


@pytest.mark.parametrize("shape", [(30,), (30, 2), (3, 30, 2)])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_standard_errors(shape, dtype):
    a, b = random((30, 4)), random(shape, dtype, 1)
    x, report = tegula.lstsq(a, b, standard_errors=True)
    deviations = np.linalg.norm(b - a @ x, axis=0 if b.ndim == 1 else -2, keepdims=True) / np.sqrt(26)
    spreads = np.linalg.norm(np.linalg.pinv(a), axis=1)
    assert report.standard_errors.shape == x.shape
    assert np.allclose(report.standard_errors, deviations * (spreads if b.ndim == 1 else spreads[:, None]))
    assert "rank      4" in str(report)


def test_rank_and_doubts():
    a = random((50, 3)) @ random((3, 8), seed=1)
    x, report = tegula.lstsq(a, np.ones(50), report=True)
    assert report.rank == 3
    assert_close(x, least_norm(a, np.ones(50)))
    assert tegula.lstsq(np.diag([1, 1e-3]), [1, 1], threshold=0.01).round(12).tolist() == [1, 0]
    with pytest.warns(tegula.AccuracyWarning, match="last bits"):
        tegula.lstsq([[1, 1], [1e-10, 0], [0, 1e-10], [0, 0]], [2, 1e-10, 1e-10, 1])
    for bad_a, b, cause in (
        (a, np.ones(8), "50 rows"),
        (np.ones(3), np.ones(3), "a matrix"),
        ([[np.nan]], [1], "finite"),
    ):
        with pytest.raises(ValueError, match=cause):
            tegula.lstsq(bad_a, b)
    with pytest.raises(ValueError, match=r"tegula\.lstsq"):
        tegula.solve(a, np.ones(50))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("shape", [(600, 20), (7, 12), (0, 3)])
def test_qr_in_every_library(library, dtype, shape):
    a, b = random(shape, dtype), random((shape[0], 2), dtype, 1)
    f = tegula.qr(library.array(a))
    q, r = map(library.back, f)
    assert_close(q @ r, a)
    assert_close(abs(r), abs(np.linalg.qr(wide(a), mode="r")))
    turned = f.multiply(library.array(b), adjoint=True)
    assert_close(library.back(turned)[: min(shape)], wide(q).conj().T @ b)
    assert_close(library.back(f.multiply(turned)), b)
    tegula.stop()
    assert_close(library.back(f.solve(library.array(b))), least_norm(a, b))


@pytest.mark.parametrize("shape", [(600, 20), (20, 600)])
@pytest.mark.parametrize("restarts", [False, True])
def test_qr_never_solves_with_a_changed_array(shape, restarts):
    a, b = random(shape, np.float64), random(shape[:1], np.float64, 1)
    f, right = tegula.qr(a), least_norm(a, b)
    a[3] *= -1
    if restarts:
        tegula.stop()
    try:
        # A GPU has a copy.
        assert_close(f.solve(b), right)
    except ValueError as error:
        assert "was changed" in str(error)
    a[3] *= -1
    assert_close(f.solve(b), right)


def test_reading_any_shape(tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n3 2 2\n1 1 4\n3 2 5\n")
    assert tegula.read_rectangular(tmp_path / "a.mtx").toarray().tolist() == [[4, 0], [0, 0], [0, 5]]
    with pytest.raises(ValueError, match="read_rectangular"):
        tegula.read_matrix(tmp_path / "a.mtx")
