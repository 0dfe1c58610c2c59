import numpy as np
import pytest
from support import assert_close, definite, general, grid, random, reference, require_gpu, wide

import tegula

torch = pytest.importorskip("torch")
pytest.importorskip("tegula.torch")


@pytest.fixture(params=["cpu", "cuda"])
def leaf(request):
    if request.param == "cuda":
        require_gpu()
    return lambda x: torch.tensor(x, device=request.param, requires_grad=True)


def check(function, *inputs, twice=True):
    assert torch.autograd.gradcheck(function, inputs, nondet_tol=1e-12)
    assert not twice or torch.autograd.gradgradcheck(function, inputs, nondet_tol=1e-12, fast_mode=True)


@pytest.mark.parametrize(("of_a", "of_b"), [(float, float), (complex, complex), (float, complex), (complex, float)])
@pytest.mark.parametrize("make", [general, definite])
def test_dense(leaf, make, of_a, of_b):
    a, b = make(3, of_a), random((3, 2), of_b)
    assert_close(tegula.torch.solve(leaf(a), leaf(b)).detach().cpu(), reference(a, b))
    assert_close(tegula.torch.logdet(leaf(a)).detach().cpu(), np.log(np.linalg.det(a)))
    check(tegula.torch.solve, leaf(a), leaf(b))
    check(tegula.torch.logdet, leaf(a))


@pytest.mark.parametrize(("of_a", "of_b"), [((2,), (3,)), ((2, 1), (2, 3, 1)), ((), (2, 3, 2))])
def test_stacks(leaf, of_a, of_b):
    a, b = random((*of_a, 3, 3)) + 6 * np.eye(3), random(of_b)
    assert_close(tegula.torch.solve(leaf(a), leaf(b)).detach().cpu(), tegula.solve(a, b))
    assert_close(tegula.torch.logdet(leaf(a)).detach().cpu(), np.linalg.slogdet(a)[1])
    check(tegula.torch.solve, leaf(a), leaf(b), twice=False)
    check(tegula.torch.logdet, leaf(a), twice=False)


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("wind", [0, 0.4])
def test_sparse(leaf, wind, dtype):
    a = grid(2, wind, dtype).tocoo()
    values = leaf(a.data)
    places = torch.tensor(np.stack([a.row, a.col]), device=values.device)

    def matrix(of):
        return torch.sparse_coo_tensor(places, of, a.shape, check_invariants=True)

    check(lambda of, b: tegula.torch.solve(matrix(of), b), values, leaf(random(4, dtype)), twice=False)
    check(lambda of: tegula.torch.logdet(matrix(of)), values, twice=False)


@pytest.mark.parametrize("layout", ["sparse_coo", "sparse_csr"])
@pytest.mark.parametrize("dtype", [float, complex])
def test_the_gradient_of_a_sparse_leaf_is_its_selected_inverse(leaf, layout, dtype):
    dense = wide(grid(12, dtype=dtype))
    a = leaf(dense).detach().to_sparse(layout=getattr(torch, layout)).requires_grad_()
    with tegula.trace() as recorded:
        tegula.torch.logdet(a).real.backward()
    assert_close(a.grad.to_dense().cpu(), np.linalg.inv(dense) * (dense != 0))
    assert '"inverse"' in recorded.path.read_text()


def test_single_precision_keeps_its_type(leaf):
    a, b = leaf(definite(4, np.float32)), leaf(random(4, np.float32))
    loss = tegula.torch.solve(a, b).sum() + tegula.torch.logdet(a)
    wanted = torch.linalg.solve(a, b).sum() + torch.logdet(a)
    assert loss.dtype == torch.float32
    assert_close(torch.autograd.grad(loss, a)[0].cpu(), torch.autograd.grad(wanted, a)[0].cpu().numpy())


def test_a_gradient_is_never_lost_or_wrong(leaf):
    a = leaf(definite(3))
    with pytest.raises(ValueError, match=r"tegula\.torch"):
        tegula.solve(a, np.ones(3))
    with torch.no_grad():
        assert not tegula.torch.solve(a, a).requires_grad
    with pytest.raises(TypeError, match="assume_a"):
        tegula.torch.logdet(a, assume_a="pos")
    with torch.autograd.forward_ad.dual_level(), pytest.raises(ValueError, match="tangent"):
        tegula.torch.solve(a.detach(), torch.autograd.forward_ad.make_dual(a.detach(), a.detach()))
    changed = a.clone()
    loss = tegula.torch.logdet(changed)
    changed += 1
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with pytest.raises(tegula.NumericalFailure, match="negative"):
        tegula.torch.logdet(-a)


@pytest.mark.parametrize("wind", [0, 0.4])
def test_the_gradient_of_a_sparse_saddle_point(leaf, wind):
    k = wide(grid(4, wind)).real
    dense = np.block([[k, k], [k, 0 * k]])
    a = leaf(dense).detach().to_sparse().requires_grad_()
    tegula.torch.logdet(a).backward()
    assert_close(a.grad.to_dense().cpu(), np.linalg.inv(dense).T * (dense != 0))
