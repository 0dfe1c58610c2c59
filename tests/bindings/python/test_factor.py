import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from support import TYPES, assert_close, definite, general, grid, random, reference, wide

import tegula

RELEASE = Path(__file__).parents[2] / "release" / "factors"


def check_factor(f, a, back=np.asarray):
    a = wide(a)
    n, inverse = len(a), np.linalg.inv(a)
    b = random((n, 2), f.dtype)
    sign, logarithm = np.linalg.slogdet(a)
    assert_close(f.slogdet().sign, sign, f.dtype)
    assert_close(f.slogdet().logabsdet, logarithm, f.dtype)
    assert 1 / 1.01 < f.rcond * np.linalg.cond(a, 1).real < 3
    assert_close(back(f.inverse_diagonal()), inverse.diagonal())
    for trans, seen in ("N", a), ("T", a.T), ("H", a.conj().T):
        assert_close(f.solve(b, trans), reference(seen, b))
    # These may be tiny beside the inverse, which sets the size of the reference's rounding errors too.
    size = np.abs(inverse).max()
    corners = back(f.inverse_entries([[0], [n - 1]], [1, 0]))
    assert_close(size + corners, size + inverse[[[0], [n - 1]], [1, 0]], f.dtype)
    assert_close(back(f.inverse()), inverse)
    assert f.shape == a.shape and f.report.n == n


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("make", [general, definite])
@pytest.mark.parametrize("tile", [None, 8])
def test_dense(library, make, dtype, tile):
    a = make(21, dtype)
    check_factor(tegula.factor(library.array(a), tile=tile), a, library.back)


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("wind", [0, 0.4])
def test_sparse(library, form, wind):
    a = grid(6, wind, complex)
    given = library.sparse(a, form)
    f = tegula.factor(given)
    check_factor(f, a, library.back)
    on_pattern = f.inverse_on_pattern()
    assert on_pattern.layout == given.layout if library.is_torch else type(on_pattern) is type(given)
    assert_close(library.sparse_back(on_pattern), np.linalg.inv(wide(a)) * (wide(a) != 0))
    for other in 2 * a, grid(6, 0.7, complex), grid(6, 0.2) + scipy.sparse.eye(36, k=9), grid(3):
        f.refactor(library.sparse(scipy.sparse.csr_array(other), form))
        check_factor(f, other, library.back)


def test_the_same_pattern_is_not_analysed_again():
    a = grid(150)
    f = tegula.factor(a)
    first = f.report.stage_seconds["analysis"]
    solver = f._solver
    a.data *= 2
    f.refactor(a)
    assert f._solver is solver and first > 0
    assert np.allclose(a @ f.solve(np.ones(150**2)), 1)


def test_a_pattern_that_was_changed_in_place_is_noticed():
    a = scipy.sparse.csr_array(np.diag([1.0, 2.0]))
    f = tegula.factor(a)
    a.indices[:] = [1, 0]
    assert_close(f.solve([1, 2]), [1, 1])
    f.refactor(a)
    assert_close(f.solve([3, 2]), [1, 3])


@pytest.mark.parametrize("convert", [np.asarray, scipy.sparse.csr_array])
def test_a_failed_refactor_leaves_no_factor(convert):
    f = tegula.factor(convert([[2.0, 1], [1, 2]]))
    with pytest.raises(np.linalg.LinAlgError):
        f.refactor(convert(np.ones((2, 2))))
    with pytest.raises(np.linalg.LinAlgError):
        f.solve([1, 1])
    f.refactor(convert([[3.0, 1], [1, 3]]))
    assert_close(f.solve([4, 4]), [1, 1])


CHANGES = {
    "shift": lambda a: np.add(a, np.eye(len(a)), out=a),
    "sign": lambda a: np.negative(a, out=a),
    "transpose": lambda a: np.copyto(a, a.T.copy()),
    "entry": lambda a: a.put(3, 9),
}


@pytest.mark.parametrize(
    ("n", "options"), [(6, {}), (520, {}), (520, {"precision": "mixed"}), (520, {"method": "gmres"})]
)
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("restarts", [False, True])
def test_a_changed_array_gives_no_wrong_answer(n, options, change, restarts):
    a, b = general(n), random(n)
    wanted = reference(a, b)
    f = tegula.factor(a, **options)
    CHANGES[change](a)
    if restarts:
        tegula.stop()
    try:
        assert np.allclose(f.solve(b), wanted, rtol=0, atol=1e-8)
        assert np.allclose(copy.copy(f).solve(b), wanted, rtol=0, atol=1e-8)
    except ValueError as refusal:
        assert n > 512 and "changed after it was factored" in str(refusal)
    f.refactor(a)
    assert np.allclose(f.solve(b), reference(a, b), rtol=0, atol=1e-8)


def test_a_loaded_factor_outlasts_its_name(tmp_path):
    tegula.factor(np.eye(2)).save(tmp_path / "a")
    f = tegula.load(tmp_path / "a")
    tegula.factor(-np.eye(2)).save(tmp_path / "a")
    tegula.stop()
    assert_close(f.solve([1, 2]), [1, 2])


def test_a_factor_in_single_precision_refuses_a_b_out_of_its_range():
    f = tegula.factor(np.diag([1e-30, 1e-29]).astype(np.float32))
    assert_close(f.solve([1e-20, 1e-90]), [1e10, 0], np.float32)
    for b in [1e-50, 2e-50], [1e50, 1], [[1e-20, 1e-50], [1e-20, 0]]:
        with pytest.raises(ValueError, match="range"):
            f.solve(b)
    with pytest.raises(ValueError, match="range"):
        tegula.factor(np.diag([1e-25, 1e10]).astype(np.float32)).solve([1e-50, 1e-15])


def test_a_factor_keeps_its_array_alive():
    f = tegula.factor(definite(600))
    others = [np.full((600, 600), np.nan) for _ in range(4)]
    assert_close(f.solve(np.ones(600)), reference(definite(600), np.ones(600)))
    del others


@pytest.mark.parametrize("a", [definite(4, complex), grid(3)])
def test_samples(a):
    f, count = tegula.factor(a), 40_000
    for covariance, wanted in ("inverse", np.linalg.inv(wide(a))), ("matrix", wide(a)):
        samples = f.sample(count, rng=0, covariance=covariance)
        assert np.abs(samples.T @ samples.conj() / count - wanted).max() < 5 * np.abs(wanted).max() / np.sqrt(count)
    assert_close(f.sample(rng=7), f.sample(2, rng=7)[0])
    with pytest.raises(tegula.NumericalFailure, match="Cholesky"):
        tegula.factor(general(4)).sample()


@pytest.mark.parametrize("a", [definite(9, np.complex64), general(520), grid(6), grid(6, 0.4)])
def test_pickles_and_files(a, tmp_path):
    f = tegula.factor(a)
    f.save(tmp_path / "a.factor")
    for loaded in pickle.loads(pickle.dumps(copy.deepcopy(f))), tegula.load(tmp_path / "a.factor"):
        assert (loaded.report.reason, loaded.report.stage_seconds["factor"]) == ("as saved", 0)
        check_factor(loaded, a)
        assert_close(loaded.inverse_on_pattern().toarray(), np.linalg.inv(wide(a)) * (wide(a) != 0))
        loaded.refactor(2 * a)
        assert_close(loaded.solve(np.ones(a.shape[0])), reference(2 * a, np.ones(a.shape[0])), f.dtype)


def test_a_pickle_is_in_host_memory(library):
    for a, options in (definite(9), {}), (definite(9), {"method": "cg"}), (definite(9), {"precision": "mixed"}):
        loaded = pickle.loads(pickle.dumps(tegula.factor(library.array(a), **options)))
        assert np.allclose(a @ loaded.solve(np.ones(9)), 1, atol=1e-7)


def test_methods_without_a_factor_pickle_their_matrix():
    kernel = tegula.Kernel(np.arange(300), "exponential", length=2)
    for a, method in (grid(5), "cg"), (kernel, "ulv"), (tegula.Band([[2.0] * 300], 0, 0), "gmres"):
        f = tegula.factor(a, method=method)
        loaded, b = pickle.loads(pickle.dumps(f)), np.ones(f.shape[0])
        assert np.allclose(loaded.solve(b), f.solve(b)) and loaded.report.method == method


def test_a_damaged_pickle_and_another_file_are_refused(tmp_path):
    pickled = bytearray(pickle.dumps(tegula.factor(general(30))))
    pickled[len(pickled) // 2] ^= 1
    with pytest.raises(ValueError, match="damaged"):
        pickle.loads(pickled)
    with pytest.raises(ValueError, match="no saved factor"):
        tegula.load(__file__)


def test_the_pickles_of_releases_open():
    direct, iterative, stack = pickle.loads((RELEASE / "python-1.pickle").read_bytes())
    for f in direct, iterative, stack[0]:
        assert np.allclose(f.solve([6, 7]), [1, 2])


def test_it_is_a_linear_operator():
    a = grid(9, dtype=complex).real
    shifted = tegula.factor(a - 3.1 * scipy.sparse.eye(81))
    found = scipy.sparse.linalg.eigsh(a, k=3, sigma=3.1, OPinv=shifted, v0=random(81))[0]
    every = np.linalg.eigvalsh(wide(a))
    assert_close(np.sort(found), np.sort(every[np.argsort(abs(every - 3.1))[:3]]))
    lowest = scipy.sparse.linalg.lobpcg(a, random((81, 1)), M=tegula.factor(a), largest=False, maxiter=99)[0]
    assert np.allclose(lowest, every[0])
    b = random((4, 2), complex)
    inverse = scipy.sparse.linalg.aslinearoperator(tegula.factor(general(4, complex)))
    assert_close(inverse.H @ b, reference(general(4, complex).conj().T, b))


def test_a_stack_of_factors(library):
    a = np.stack([definite(5, seed=seed) for seed in range(6)]).reshape(2, 3, 5, 5)
    f = tegula.factor(library.array(a))
    assert_close(library.back(f.inverse()), np.linalg.inv(a))
    assert_close(library.back(f.inverse_diagonal()), np.linalg.inv(a).diagonal(axis1=2, axis2=3))
    assert library.back(f.sample(4)).shape == (2, 3, 4, 5)
    assert f.rcond[1, 2] == f[1, 2].rcond == f.report[1, 2].rcond
    f.refactor(-a)
    for each in f, pickle.loads(pickle.dumps(f)):
        assert_close(each.slogdet(), np.linalg.slogdet(-a))


@pytest.mark.parametrize("dtype", TYPES)
def test_a_saddle_point_has_its_inertia_and_its_selected_inverse(dtype):
    k = grid(5, dtype=dtype) + scipy.sparse.identity(25, dtype)
    a = scipy.sparse.bmat([[k, k], [k, None]], format="csr")
    f = tegula.factor(a)
    assert (f.report.method, f.report.inertia, f.inertia().negative) == ("ldl", (25, 25, 0), 25)
    check_factor(f, a)
    assert pickle.loads(pickle.dumps(f)).inertia() == tegula.factor(a.toarray(), tile=8).inertia() == (25, 25, 0)
    with pytest.raises(ValueError, match="has an inertia"):
        tegula.factor(general(4, dtype)).inertia()


def test_rows_and_columns_scaled_over_1e100_never_spoil_a_determinant():
    generator = np.random.default_rng(1)
    for _ in range(400):
        n = generator.integers(8, 50)
        entries = generator.standard_normal((n, n)) * 10 ** generator.uniform(-4, 4, (n, n))
        a = entries * (generator.random((n, n)) < 3 / n) + generator.permutation(np.eye(n))
        rows, columns = 2.0 ** generator.integers(-330, 330, (2, n))
        found = tegula.factor(rows[:, None] * a * columns).slogdet().logabsdet
        wanted = np.linalg.slogdet(a).logabsdet + np.log(rows).sum() + np.log(columns).sum()
        assert abs(found - wanted) <= 1e-9 + 1e-14 * np.linalg.cond(a)
