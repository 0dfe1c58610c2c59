"""Times warm calls of Tegula, with all its defaults and checks, beside what a user would otherwise type.

It prints a line of JSON for each case. Arguments name the cases to run; by default all run for which there is
the hardware.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
import scipy.sparse.linalg
import scipy.spatial.distance

import tegula

Peers = dict[str, Callable[[], Any]]


def covariance(xp: Any, n: int) -> tuple[Any, Any]:
    """The exponential covariance of random points in a square, with a length of 0.1 and a nugget of 0.01; and b."""
    rng = np.random.default_rng(0)
    x, y = xp.asarray(rng.random((2, n)))
    a = xp.empty((n, n))
    for first in range(0, n, 1024):
        rows = slice(first, first + 1024)
        a[rows] = xp.exp(-10 * xp.hypot(x[rows, None] - x, y[rows, None] - y))
    a.ravel()[:: n + 1] += 0.01
    return a, xp.asarray(rng.standard_normal(n))


def timed(call: Callable[[], Any], runs: int, repeats: int) -> tuple[float, Any]:
    """The median of so many runs after a first, and the answer."""
    times = []
    for _ in range(runs + 1):
        # The threads of the last BLAS spin for a while.
        time.sleep(0.2)
        start = time.perf_counter()
        for _ in range(repeats):
            x = call()
        float(x[0])
        times.append((time.perf_counter() - start) / repeats)
    return statistics.median(times[1:]), x


def free_caches() -> None:
    tegula.stop()
    if "cupy" in sys.modules:
        sys.modules["cupy"].get_default_memory_pool().free_all_blocks()
    if "torch" in sys.modules:
        sys.modules["torch"].cuda.empty_cache()


def compare(
    a: Any,
    b: Any,
    ours: dict[str, tuple[Any, Any]],
    peers: Peers,
    gpus: int | None,
    repeats: int = 1,
    solve: Callable[..., Any] = tegula.solve,
) -> Any:
    """The speed-up is that of our slowest call over the fastest peer."""
    seconds, residuals = {}, {}
    calls = peers | {name: functools.partial(solve, *given) for name, given in ours.items()}
    for name, call in calls.items():
        free_caches()
        hardware = tegula.start(gpus=gpus) if name in ours else None
        seconds[name], x = timed(call, 3, repeats)
        x = sys.modules["cupy"].from_dlpack(x) if type(x) is not type(b) else x
        residuals[name] = float(abs(a @ x - b).max() / abs(b).max())
        if not residuals[name] < 1e-8:
            raise ArithmeticError(f"{name} leaves a residual of {residuals[name]}")
    report = solve(a, b, report=True)[1]
    return {
        "speed_up": min(seconds[name] for name in peers) / max(seconds[name] for name in ours),
        "seconds": seconds,
        "residuals": residuals,
        "method": report.method,
        "stage_seconds": report.stage_seconds,
        "cpus": hardware and hardware.cpus,
        "gpus": hardware and hardware.gpus,
    }


def cupy_cholesky(a: Any, b: Any) -> Any:
    import cupy
    from cupyx.scipy.linalg import solve_triangular

    # By columns, or each solve would copy it.
    upper = cupy.linalg.cholesky(a).T
    return solve_triangular(upper, solve_triangular(upper, b, trans="T"))


def on_device(n: int, by_cholesky: bool) -> Any:
    import cupy
    import torch

    a, b = covariance(cupy, n)
    tensor, sides = torch.from_dlpack(a), torch.from_dlpack(b)

    def torch_cholesky() -> Any:
        # By columns, as cuSOLVER takes it.
        factor = torch.linalg.cholesky(tensor.mT)
        half = torch.linalg.solve_triangular(factor, sides[:, None], upper=False)
        return torch.linalg.solve_triangular(factor.mT, half, upper=True)[:, 0]

    peers: Peers = {"cupy": lambda: cupy.linalg.solve(a, b), "torch": lambda: torch.linalg.solve(tensor, sides)}
    if by_cholesky:
        peers = {"cupy": lambda: cupy_cholesky(a, b), "torch": torch_cholesky}
    return compare(a, b, {"tegula, cupy": (a, b), "tegula, torch": (tensor, sides)}, peers, None)


def from_host() -> Any:
    import cupy

    a, b = (array.get() for array in covariance(cupy, 32768))
    peers: Peers = {"cupy": lambda: cupy_cholesky(cupy.asarray(a), cupy.asarray(b)).get()}
    return compare(a, b, {"tegula": (a, b)}, peers, None)


def on_cores(n: int, repeats: int) -> Any:
    a, b = covariance(np, n)
    return compare(a, b, {"tegula": (a, b)}, {"scipy": lambda: scipy.linalg.solve(a, b)}, 0, repeats)


def on_grid(side: int) -> Any:
    """Poisson's equation on a square, from the ordering on."""
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
    a, b = scipy.sparse.kronsum(line, line, format="csc"), np.ones(side**2)
    return compare(a, b, {"tegula": (a, b)}, {"scipy": lambda: scipy.sparse.linalg.spsolve(a, b)}, 0)


def design(xp: Any, rows: int, columns: int) -> tuple[Any, Any]:
    """A tall matrix with a condition of about 1e4, and a b that it fits."""
    rng = np.random.default_rng(0)
    left, right = (np.linalg.qr(rng.standard_normal((columns, columns)))[0] for _ in range(2))
    mixing = xp.asarray(left * np.logspace(0, -4, columns) @ right)
    a = xp.random.default_rng(0).standard_normal((rows, columns)) @ mixing
    return a, a @ xp.ones(columns)


def fit_on_cores() -> Any:
    a, b = design(np, 200_000, 500)
    peers: Peers = {"numpy": lambda: np.linalg.lstsq(a, b, rcond=None)[0]}
    return compare(a, b, {"tegula": (a, b)}, peers, 0, solve=tegula.lstsq)


def fit_on_device() -> Any:
    import cupy
    import torch

    a, b = design(cupy, 2**20, 1024)
    tensor, sides = torch.from_dlpack(a), torch.from_dlpack(b)
    peers: Peers = {"torch": lambda: torch.linalg.lstsq(tensor, sides[:, None]).solution[:, 0]}
    return compare(a, b, {"tegula": (tensor, sides)}, peers, None, solve=tegula.lstsq)


def likelihood_by_lapack(points: Any, y: Any, length: float, variance: float, nugget: float) -> Any:
    """With as few passes and copies as SciPy allows, and only a triangle of the inverse."""
    n = len(y)
    z = scipy.spatial.distance.cdist(points, points)
    z *= np.sqrt(3) / length
    decay = np.exp(-z)
    a = z + 1
    a *= decay
    a *= variance
    a.flat[:: n + 1] += nugget
    factor = scipy.linalg.lapack.dpotrf(a.T, lower=True, overwrite_a=True)[0]
    w = scipy.linalg.lapack.dpotrs(factor, y, lower=True)[0]
    value = -(y @ w + 2 * np.log(factor.diagonal()).sum() + n * np.log(2 * np.pi)) / 2
    inverse = scipy.linalg.lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
    z *= z
    z *= decay
    by_length = variance / length * (w @ z @ w - 2 * np.vdot(inverse.T, z)) / 2
    by_nugget = (w @ w - inverse.trace()) / 2
    return np.array([value, by_length, ((y @ w - n) / 2 - nugget * by_nugget) / variance, by_nugget])


def likelihood_by_autograd(points: Any, y: Any, *given: float) -> Any:
    import torch
    from torch.utils.checkpoint import checkpoint

    points, y, parameters = (torch.tensor(np.array(array), device="cuda") for array in (points, y, given))
    length, variance, nugget = parameters.requires_grad_()

    def correlation() -> Any:
        z = torch.cdist(points, points) * (3**0.5 / length)
        a = (1 + z) * torch.exp(-z)
        a.diagonal().add_(nugget / variance)
        return a

    # The backward pass repeats those steps, since an 80 GB card has no room to keep them.
    factor = torch.linalg.cholesky(checkpoint(correlation, use_reentrant=False))
    form = torch.linalg.solve_triangular(factor, y[:, None], upper=False).square().sum() / variance
    value = -(form + 2 * factor.diagonal().log().sum() + len(y) * torch.log(2 * np.pi * variance)) / 2
    del factor
    return np.array([value.item(), *torch.autograd.grad(value, parameters)[0].tolist()])


def likelihood_by_tegula(points: Any, y: Any, length: float, variance: float, nugget: float) -> Any:
    kernel = tegula.Kernel(points, "matern32", length=length, variance=variance, diagonal=nugget)
    process = tegula.GaussianProcess(kernel, y)
    return np.array([process.log_likelihood().value, *process.gradient().value])


def likelihood(n: int, peer: Callable[..., Any], gpus: int | None) -> Any:
    """The log-likelihood and its gradient, from the points on."""
    rng = np.random.default_rng(0)
    points = rng.random((n, 2))
    problem = points, np.sin(6 * points[:, 0]) + 0.1 * rng.standard_normal(n), 0.1, 1.0, 0.01
    free_caches()
    hardware = tegula.start(gpus=gpus)
    ours, found = timed(lambda: likelihood_by_tegula(*problem), 3, 1)
    free_caches()
    theirs, expected = timed(lambda: peer(*problem), 3, 1)
    return {
        "speed_up": theirs / ours,
        "seconds": {"tegula": ours, "peer": theirs},
        "difference": float(np.abs(found / expected - 1).max()),
        "cpus": hardware.cpus,
        "gpus": hardware.gpus,
    }


class Case(NamedTuple):
    what: str
    peer: str
    needs_gpu: bool
    run: Callable[[], Any]


CASES = {
    "device-cholesky": Case(
        "dense, n = 65,536, on the GPU", "Cholesky in CuPy or PyTorch", True, lambda: on_device(65536, True)
    ),
    "device-solve": Case(
        "dense, n = 32,768, on the GPU", "linalg.solve of CuPy or PyTorch", True, lambda: on_device(32768, False)
    ),
    "host": Case("dense, n = 32,768, from NumPy", "copies and Cholesky in CuPy", True, from_host),
    "cores": Case("dense, n = 8192, on cores", "scipy.linalg.solve", False, lambda: on_cores(8192, 1)),
    "small": Case("dense, n = 10", "scipy.linalg.solve", False, lambda: on_cores(10, 5000)),
    "sparse": Case("sparse, n = 250,000, on cores", "scipy.sparse.linalg.spsolve", False, lambda: on_grid(500)),
    "fit-gpu": Case("a fit, 1,048,576 × 1024, on the GPU", "torch.linalg.lstsq", True, fit_on_device),
    "fit-cores": Case("a fit, 200,000 × 500, on cores", "numpy.linalg.lstsq", False, fit_on_cores),
    "likelihood-gpu": Case(
        "likelihood and gradient, n = 32,768, on the GPU",
        "PyTorch with autograd",
        True,
        lambda: likelihood(32768, likelihood_by_autograd, None),
    ),
    "likelihood-cores": Case(
        "likelihood and gradient, n = 5000, on cores",
        "NumPy and LAPACK",
        False,
        lambda: likelihood(5000, likelihood_by_lapack, 0),
    ),
}

if __name__ == "__main__":
    has_gpu = bool(tegula.hardware().gpus)
    for name in sys.argv[1:] or [name for name, case in CASES.items() if has_gpu or not case.needs_gpu]:
        what, peer, _, run = CASES[name]
        print(json.dumps({"case": name, "what": what, "peer": peer, **run()}, ensure_ascii=False), flush=True)
