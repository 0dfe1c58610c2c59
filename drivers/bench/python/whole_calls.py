"""Times warm calls of tegula.solve, with all its defaults and checks, beside what a user would otherwise type.

It prints a line of JSON for each case. Arguments name the cases to run; by default all run for which there is
the hardware.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.linalg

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


def compare(a: Any, b: Any, ours: dict[str, tuple[Any, Any]], peers: Peers, gpus: int | None, repeats: int = 1) -> Any:
    """The speed-up is that of our slowest call over the fastest peer."""
    seconds, residuals = {}, {}
    calls = peers | {name: lambda given=given: tegula.solve(*given) for name, given in ours.items()}
    for name, call in calls.items():
        free_caches()
        hardware = tegula.start(gpus=gpus) if name in ours else None
        seconds[name], x = timed(call, 3, repeats)
        x = sys.modules["cupy"].from_dlpack(x) if type(x) is not type(b) else x
        residuals[name] = float(abs(a @ x - b).max() / abs(b).max())
    report = tegula.solve(a, b, report=True)[1]
    return {
        "speed_up": min(seconds[name] for name in peers) / max(seconds[name] for name in ours),
        "seconds": seconds,
        "residuals": residuals,
        "precision": report.precision,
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


ON_CORES: Peers = {"cores": lambda: on_cores(8192, 1), "small": lambda: on_cores(10, 5000)}
ON_GPU: Peers = {
    "device-cholesky": lambda: on_device(65536, by_cholesky=True),
    "device-solve": lambda: on_device(32768, by_cholesky=False),
    "host": from_host,
}

if __name__ == "__main__":
    for case in sys.argv[1:] or (ON_CORES | ON_GPU if tegula.hardware().gpus else ON_CORES):
        print(json.dumps({"case": case, **(ON_CORES | ON_GPU)[case]()}), flush=True)
