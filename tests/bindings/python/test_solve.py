import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
import scipy.sparse.linalg
from support import TYPES, assert_close, definite, general, grid, random, reference, run

import tegula


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("n", [1, 9, 530])
def test_dense_in_every_library(library, dtype, n):
    for make, method in (general, "lu"), (definite, "cholesky"):
        for b in random(n, dtype), random((n, 3), dtype):
            a = make(n, dtype)
            given = library.array(a.copy()), library.array(b.copy())
            x, report = tegula.solve(*given, report=True)
            x = library.back(x)
            assert x.dtype == dtype
            assert_close(x, reference(a, b))
            assert np.abs(x - reference(a, b)).max() <= 10.0**-report.digits * np.abs(x).max()
            assert report.method == method or n == 1
            assert (library.back(given[0]) == a).all() and (library.back(given[1]) == b).all()


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_sparse_in_every_library(library, form, dtype):
    for a in grid(7, dtype=dtype), grid(7, 0.4, dtype):
        b = random((49, 2), dtype)
        assert_close(library.back(tegula.solve(library.sparse(a, form), library.array(b))), reference(a, b))


@pytest.mark.parametrize("form", ["bsr", "dia", "dok", "lil", "csr"])
@pytest.mark.parametrize("family", ["array", "matrix"])
def test_every_container_of_scipy(form, family):
    a = getattr(scipy.sparse, f"{form}_{family}")(grid(4, 0.4))
    b = random((16, 2))
    assert_close(tegula.solve(a, scipy.sparse.csc_matrix(b)), reference(a, b))


def test_wide_unsorted_and_repeated_indices():
    a = scipy.sparse.csr_array(([1.0, 2, 2, 3], [1, 0, 0, 1], [0, 3, 4]), shape=(2, 2))
    a.indices, a.indptr = a.indices.astype(np.int64), a.indptr.astype(np.int64)
    assert_close(tegula.solve(a, [6, 6]), [1, 2])
    assert a.indices.tolist() == [1, 0, 0, 1]


def test_repeated_booleans_are_true():
    assert_close(tegula.solve(scipy.sparse.coo_array((np.ones(3, bool), ([0, 0, 1], [0, 0, 1]))), [1, 1]), [1, 1])


def test_jax_without_doubles(tmp_path):
    pytest.importorskip("jax")
    program = """
        import jax.numpy as jnp, pytest, tegula
        assert tegula.solve(2 * jnp.eye(2, dtype=int), jnp.ones(2, int)).tolist() == [0.5, 0.5]
        for scale in 1e50, 1e-50:
            with pytest.raises(ValueError, match="jax_enable_x64"):
                tegula.solve(scale * np.eye(2), jnp.ones(2))
        """
    run(program, folder=tmp_path, JAX_ENABLE_X64="0", JAX_PLATFORMS="cpu")


def test_x_is_of_the_kind_of_b(library):
    a, b = general(5), random(5)
    assert_close(library.back(tegula.solve(a, library.array(b))), reference(a, b))
    assert type(tegula.solve(library.array(a), b.tolist())) is np.ndarray


NUMBERS = [np.bool_, np.int8, np.uint16, np.int64, np.float16, *TYPES]


@pytest.mark.parametrize("of_a", NUMBERS)
def test_types_are_promoted(of_a):
    a = np.array([[1, 1, 0], [0, 1, 1], [1, 0, 1]], of_a)
    for of_b in NUMBERS:
        b = (np.array([[1, 0], [1, 1], [0, 1]]) * (1 + 2j if np.dtype(of_b).kind == "c" else 1)).astype(of_b)
        common = np.result_type(a, b)
        wanted = np.result_type(common, np.float32) if common.kind in "fc" else np.float64
        for x in tegula.solve(a, b), tegula.solve(scipy.sparse.coo_array(a.astype(np.result_type(a, np.float32))), b):
            assert_close(x, reference(a, b))
        assert tegula.solve(a, b).dtype == wanted


def test_a_real_matrix_takes_a_complex_b(library):
    a = general(6)
    for b in random(6, complex), random((6, 3), complex), np.asfortranarray(random((6, 3), np.complex64)):
        assert_close(library.back(tegula.solve(library.array(a), library.array(b))), reference(a, b))


@pytest.mark.parametrize("seed", range(40))
def test_any_strides(library, seed):
    rng = np.random.default_rng(seed)
    n, columns = rng.integers(0, 7), rng.integers(0, 4)
    dtype = TYPES[seed % 4]

    def strided(values):
        is_transposed = rng.random() < 0.5
        values = values.T if is_transposed else values
        steps = rng.choice([1, 1, 2] if library.is_torch else [1, 1, 2, -1, -3], values.ndim)
        whole = np.full([4 * size + 2 for size in values.shape], np.nan, dtype)
        inner = tuple(slice(1, None, step) if step > 0 else slice(-2, None, step) for step in steps)
        part = tuple(slice(size) for size in values.shape)
        whole[inner][part] = values
        view = library.array(whole)[inner][part]
        return view.T if is_transposed and view.ndim == 2 else view

    a, b = general(n, dtype), random((n, columns) if seed % 3 else n, dtype)
    assert_close(library.back(tegula.solve(strided(a), strided(b))), reference(a, b))


def test_odd_arrays_of_numpy(tmp_path):
    a, b = general(520), random(520)
    np.save(tmp_path / "a.npy", a)
    records = np.zeros(a.shape, [("flag", "u1"), ("value", "f8")])
    records["value"] = a
    unaligned = np.frombuffer(b"\0" + a.tobytes(), offset=1).reshape(a.shape)
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    for given in mapped, a.astype(">f8"), records["value"], unaligned, np.ma.array(a), a.view(np.matrix):
        assert_close(tegula.solve(given, b), reference(a, b))
    assert_close(tegula.solve(a, np.broadcast_to(b[:, None], (520, 2)))[:, 1], reference(a, b))


def test_lazily_conjugated_tensors():
    torch = pytest.importorskip("torch")
    a, b = general(4, complex), random(4, complex)
    assert_close(tegula.solve(torch.from_numpy(a).mH, torch.from_numpy(b).conj()), reference(a.conj().T, b.conj()))
    assert_close(tegula.solve(a, torch.from_numpy(b).conj().imag), reference(a, -b.imag))
    large = torch.eye(2, dtype=torch.bfloat16) * 2.0**40
    assert_close(tegula.solve(large[None], torch.ones(2)), [[2.0**-40, 2.0**-40]])


@pytest.mark.parametrize("order", "CF")
def test_contiguous_arrays_are_not_copied(order):
    a = np.array(definite(700), order=order)
    a.flags.writeable = False
    tracemalloc.start()
    for part in a, a[:600, :600]:
        tegula.solve(part, np.ones(len(part), complex))
        tegula.factor(part)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < a.nbytes / 8


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("assume_a", ["gen", "sym", "her", "pos"])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_assumptions_mean_what_they_do_in_scipy(library, assume_a, order, lower, dtype):
    a, b = np.array(general(8, dtype), order=order), random(8, dtype)
    a[np.diag_indices(8)] = a.diagonal().real
    x = tegula.solve(library.array(a), library.array(b), assume_a=assume_a, lower=lower)
    assert_close(library.back(x), scipy.linalg.solve(a, b, assume_a=assume_a, lower=lower))


def test_parts_and_transposes():
    a, b = general(8, complex), random(8)
    parts = {
        "upper triangular": np.triu(a),
        "lower triangular": np.tril(a),
        "diagonal": np.diag(a.diagonal()),
        "tridiagonal": a * (abs(np.subtract.outer(range(8), range(8))) < 2),
        "banded": a,
    }
    for name, part in parts.items():
        assert_close(tegula.solve(a, b, assume_a=name), reference(part, b))
        assert_close(tegula.solve(a, b, assume_a=name, transposed=True), reference(part.T, b))
    half = scipy.sparse.tril(grid(3))
    assert_close(tegula.solve(half, np.ones(9), assume_a="pos", lower=True), reference(grid(3), np.ones(9)))


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [((3,), (4,)), ((3,), (3, 4, 2)), ((2, 1), (3, 4, 1)), ((), (2, 3, 4, 2)), ((2, 3), (4, 2)), ((0,), (4,))],
)
def test_stacks(library, of_a, of_b):
    a, b = random((*of_a, 4, 4), seed=3) + 8 * np.eye(4), random(of_b)
    wanted = (
        np.linalg.solve(a, b[:, None])[..., 0] if b.ndim == 1 else np.linalg.solve(a, b[None] if b.ndim == 2 else b)
    )
    assert_close(library.back(tegula.solve(library.array(a), library.array(b))), wanted)
    assert_close(library.back(tegula.factor(library.array(a)).solve(library.array(b))), wanted)


def test_a_stack_has_a_report_for_each_and_names_a_failure(library):
    a = np.stack([definite(520), general(520)])
    x, reports = tegula.solve(library.array(a), np.ones(520), report=True)
    assert [report.method for report in reports] == ["cholesky", "lu"]
    assert_close(x[1], reference(a[1], np.ones(520)))
    with pytest.raises(tegula.NumericalFailure) as failure:
        tegula.solve([np.eye(2), np.ones((2, 2))], [1, 1])
    assert failure.value.__notes__ == ["in the stack's matrix [1]"]


@pytest.mark.parametrize("order", "CF")
def test_bands(library, order):
    b = random(40)
    diagonals = np.array(random((6, 40), complex) + 9 * (np.arange(6) == 2)[:, None], order=order)
    x = tegula.solve(tegula.Band(library.array(diagonals), 3, 2), b)
    assert_close(x, scipy.linalg.solve_banded((3, 2), diagonals, b))
    diagonals[2] = diagonals[2].real + 9
    for half, below, above in (diagonals[2:], 3, 0), (diagonals[:3], 0, 2):
        x = tegula.factor(tegula.Band(library.array(half), below, above), assume_a="pos").solve(b)
        assert_close(x, scipy.linalg.solveh_banded(half, b, lower=below > 0))


@pytest.mark.parametrize("method", ["cg", "gmres", "bicgstab"])
def test_iterative_methods(library, method):
    a, b = grid(8), random(64)
    options = {"method": method, "tolerance": 1e-10, "preconditioner": "block-jacobi"}
    x, report = tegula.solve(a, library.array(b), report=True, **options)
    assert np.linalg.norm(a @ library.back(x) - b) <= 1e-10 * np.linalg.norm(b)
    assert (report.method, len(report.history)) == (method, report.iterations + 1)
    again, report = tegula.solve(a, library.array(b), x0=x, report=True, **options)
    assert report.iterations == 0
    assert (library.back(again) == library.back(x)).all()
    with pytest.raises(tegula.NotConverged) as failure:
        tegula.solve(a.astype(np.float32), b.astype(np.float32), method=method, max_iterations=2)
    assert failure.value.iterations == 2 and failure.value.residual > 1e-8


@pytest.mark.parametrize("method", ["auto", "ulv"])
def test_kernels(library, method):
    points, b = np.random.default_rng(0).random((400, 2)), random(400)
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    kernel = tegula.Kernel(library.array(points), "exponential", length=0.2, diagonal=0.1)
    x = tegula.solve(kernel, b, method=method, tolerance=1e-10)
    assert np.allclose((np.exp(-distances / 0.2) + 0.1 * np.eye(400)) @ x, b, rtol=0, atol=1e-8)


def test_a_complex_kernel():
    points = np.random.default_rng(0).random((30, 3))
    distances = np.linalg.norm(points[:, None] - points, axis=-1) + np.eye(30)
    a = np.exp(2j * distances) / distances * (1 - np.eye(30)) + 90 * np.eye(30)
    x = tegula.solve(tegula.Kernel(points, "helmholtz", wavenumber=2, diagonal=90), np.ones(30, np.float32))
    assert_close(x, reference(a, np.ones(30)))


def test_numerical_failures():
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        tegula.solve(scipy.linalg.hilbert(20), np.ones(20))
    with pytest.raises(tegula.Singular, match=r"column 2 .*counting from 1") as failure:
        tegula.solve(np.ones((2, 2)), np.ones(2))
    assert pickle.loads(pickle.dumps(failure.value)).column == 1
    with pytest.raises(tegula.NotPositiveDefinite) as failure:
        tegula.solve(np.diag([1, 1, -1]), np.ones(3), assume_a="pos")
    assert failure.value.row == 2
    with pytest.warns(tegula.AccuracyWarning, match="singular") as warned:
        tegula.solve(scipy.linalg.hilbert(20), np.ones(20), allow_singular=True)
    assert warned[0].filename == __file__


@pytest.mark.parametrize(
    ("a", "b", "options", "cause"),
    [
        (np.ones((2, 3)), [1, 1], {}, "square"),
        (np.ones(2), [1, 1], {}, "square"),
        (np.eye(2), [1, 1, 1], {}, "2 rows"),
        (np.eye(2), 1.0, {}, "2 rows"),
        (np.eye(2), [1, np.nan], {}, "finite"),
        ([[1, np.inf], [0, 1]], [1, 1], {}, "row 1, column 2 .*finite"),
        (np.eye(2, dtype=np.longdouble), [1, 1], {}, "double precision"),
        (np.eye(2), ["1", "1"], {}, "numbers"),
        (np.eye(2), np.ma.array([1, 2], mask=[0, 1]), {}, "masked"),
        (np.eye(2), [1, 1], {"assume_a": "spd"}, "'pos'"),
        (np.eye(2), [1, 1], {"method": "qr"}, "'cholesky'"),
        (np.eye(2), [1, 1], {"method": "cg", "x0": [1]}, "x0"),
        (np.eye(2), [1, 1], {"method": "cg", "tolerance": -1}, "tolerance"),
        (scipy.sparse.eye(2), [1, 1], {"assume_a": "diagonal"}, "dense"),
        (tegula.Kernel([0, 1], "laplace"), [1, 1], {"assume_a": "diagonal"}, "dense"),
        (scipy.sparse.linalg.aslinearoperator(np.eye(2)), [1, 1], {}, "LinearOperator"),
        (np.eye(2), [1, 1], {"method": "cg", "x0": [1j, 1]}, "complex"),
        (scipy.sparse.eye(2, 3), [1, 1], {}, "square"),
        (tegula.Band(np.ones((2, 2)), 1, 1), [1, 1], {}, "3 diagonals"),
        (tegula.Band(np.ones((3, 2)), 1, 1), [1, 1], {"assume_a": "pos"}, "one triangle"),
        (tegula.Kernel([0, 1], "gaussian"), [1, 1], {}, "length"),
        (tegula.Kernel(np.eye(4), "laplace"), np.ones(4), {}, "3"),
    ],
)
def test_bad_input(a, b, options, cause):
    with pytest.raises(ValueError, match=cause) as failure:
        tegula.solve(a, b, **options)
    assert type(failure.value) is ValueError


def test_unknown_options():
    with pytest.raises(TypeError, match="no option 'rtol'"):
        tegula.solve(np.eye(2), [1, 1], rtol=1e-3)
    with pytest.raises(TypeError, match="restart cannot be 'often'"):
        tegula.solve(np.eye(2), [1, 1], restart="often")


def test_too_little_memory():
    points = np.random.default_rng(0).random((1_000_000, 2))
    with pytest.raises(MemoryError, match="memory"):
        tegula.factor(tegula.Kernel(points, "exponential", length=1), method="lu")


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("phase", [1, np.exp(0.3j)])
def test_integer_arithmetic_gives_numpys_answer(order, phase):
    steps = np.subtract.outer(np.arange(70), np.arange(70))
    a = np.array(0.9 ** abs(steps) * phase ** steps.astype(float), order=order)
    factor = tegula.factor(a, arithmetic="integer", tile=16)
    assert np.allclose(factor.solve(a[0]), np.linalg.solve(a, a[0]), rtol=0, atol=1e-12)
    assert factor.slogdet()[1] == pytest.approx(69 * np.log(0.19), rel=1e-13)
    assert factor.report.arithmetic == "integer"
    assert tegula.factor(a, tile=16).report.arithmetic == "native"


def test_the_report_reads_well():
    report = tegula.solve(np.diag([1.0, 100.0]), [1, 1], report=True)[1]
    assert str(report).splitlines()[:3] == [
        "method    Cholesky in double precision, since A is symmetric with a positive diagonal",
        f"digits    {report.digits}, with a backward error of {report.backward_error:.1e}",
        "condition about 1.0e+02",
    ]
    assert tegula.solve(np.eye(2, dtype="f"), np.ones(2, "f"), report=True)[1].precision == "single"
    assert tegula.solve(np.eye(2), [1, 1], precision="mixed", report=True)[1].precision == "mixed"
