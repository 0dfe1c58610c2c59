"""Tegula as a guest: its start and end, threads, signals, forks and ranks."""

import concurrent.futures
import os
import shutil
import threading
import time

import numpy as np
import pytest
from support import assert_close, definite, general, grid, random, reference, require_gpu, run

import tegula

# It would take minutes on cores.
LONG_CALL = """
import tegula
tegula.start(cpus=1, gpus=0)
points = np.random.default_rng(0).random((12000, 3))
kernel = tegula.Kernel(points, "helmholtz", wavenumber=1, diagonal=1e4)
def long_call():
    tegula.solve(kernel, np.ones(12000), method="lu", tile=400)
"""


def test_importing_starts_nothing_and_loads_little(tmp_path):
    program = """
        import sys, tegula
        tegula.solve(np.eye(3), np.ones(3))
        threads = [open(f"/proc/self/task/{k}/comm").read() for k in __import__("os").listdir("/proc/self/task")]
        print([name for name in threads if name.startswith(("CPU", "CUDA"))])
        print([name for name in ("scipy", "torch", "cupy", "jax") if name in sys.modules])
        print([line for line in open("/proc/self/maps") if "libcublas" in line or "libcuda.so" in line])
        """
    assert run(program, folder=tmp_path) == "[]\n[]\n[]\n"


def test_the_blas_has_kernels_for_the_processors_instructions(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    program = """
        import os, tegula
        flags = open("/proc/cpuinfo").read().split()
        wanted = "SkylakeX" if "avx512vl" in flags else "Haswell" if "avx2" in flags else "OpenBLAS"
        print(wanted in tegula.versions()["blas"], os.environ.get("OPENBLAS_CORETYPE"))
        """
    assert run(program, folder=tmp_path) == "True None\n"


def test_without_cublas_it_warns_once_and_takes_the_cores(tmp_path):
    require_gpu()
    # The loader finds this first, and cannot open it.
    (tmp_path / f"libcublas.so.{tegula.versions()['cuda'].partition('.')[0]}").touch()
    program = """
        import tegula, warnings
        tegula._runtime.open_cublas = lambda _: None
        with warnings.catch_warnings(record=True, action="always") as caught:
            for _ in range(2):
                assert np.allclose(tegula.solve(np.eye(600) + 1, np.ones(600)), 1 / 601)
        print(tegula.hardware().gpus, [warning.category.__name__ for warning in caught], caught[0].message)
        """
    printed = run(program, folder=tmp_path, LD_LIBRARY_PATH=f"{tmp_path}:{os.environ.get('LD_LIBRARY_PATH', '')}")
    assert printed.startswith("() ['RuntimeWarning'] Tegula does without a GPU: GPU 0 needs cuBLAS (")


def test_numpy_keeps_its_threads(tmp_path):
    program = """
        import ctypes, re, threading, tegula
        mapped = re.findall(r"/\\S*numpy\\.libs/\\S*openblas\\S*", open("/proc/self/maps").read())
        count = getattr(ctypes.CDLL(mapped[0]), "scipy_openblas_get_num_threads64_") if mapped else lambda: 0
        before, seen = count(), set()
        solving = threading.Thread(target=tegula.solve, args=(np.eye(2000) + 1, np.ones(2000)))
        solving.start()
        while solving.is_alive():
            seen.add(count())
        assert seen == {before}
        """
    run(program, folder=tmp_path)


@pytest.mark.parametrize(
    "ending",
    [
        "pass",
        "f.cycle = f; del f",
        "import ctypes; ctypes.pythonapi.Py_IncRef(ctypes.py_object(f))",
        "tegula.stop()",
        "import sys; del sys.modules['tegula'], tegula",
        "recording = tegula.trace(); recording.__enter__(); f.inverse_diagonal()",
        "import threading; threading.Thread(target=lambda: [f.solve(b) for _ in range(10**6)], daemon=True).start()",
    ],
)
def test_it_ends_cleanly(ending, tmp_path):
    program = f"""
        import atexit
        atexit.register(lambda: print(round(late.solve(b)[0] * 601, 9)))
        import tegula
        b = np.ones(600)
        f, late = tegula.factor(np.eye(600) + 2), tegula.factor(np.eye(600) + 1)
        {ending}
        """
    assert run(program, folder=tmp_path) == "1.0\n"


def test_the_end_does_not_wait_for_a_daemon(tmp_path):
    program = "import threading, time\nthreading.Thread(target=long_call, daemon=True).start()\ntime.sleep(0.5)"
    run(LONG_CALL + program, folder=tmp_path, timeout=30)


def test_ctrl_c_ends_a_long_call(tmp_path):
    program = """
import os, signal, threading
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    long_call()
except KeyboardInterrupt:
    print(round(tegula.solve(np.eye(600) + 1, np.ones(600))[0] * 601, 9))
"""
    assert run(LONG_CALL + program, folder=tmp_path, timeout=30) == "1.0\n"


def test_a_handler_that_does_not_raise_lets_a_call_go_on(tmp_path):
    program = """
        import signal, tegula
        calls = []
        a = np.eye(3000) + 1
        tegula.start(cpus=1, gpus=0)
        signal.signal(signal.SIGALRM, lambda *_: calls.append(1))
        signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
        x = tegula.solve(a, np.ones(3000))
        signal.setitimer(signal.ITIMER_REAL, 0)
        assert len(calls) > 3 and np.allclose(x, 1 / 3001)
        """
    run(program, folder=tmp_path)


def test_a_handler_cannot_reach_into_a_call(tmp_path):
    program = """
        import signal, tegula
        from support import grid
        a, refusals = grid(200), set()
        f = tegula.factor(a)
        def handle(*_):
            for call in lambda: f.report, lambda: f.refactor(np.eye(2)), tegula.stop:
                try:
                    call()
                except RuntimeError as refusal:
                    refusals.add(str(refusal))
        signal.signal(signal.SIGALRM, handle)
        signal.setitimer(signal.ITIMER_REAL, 0.015)
        f.refactor(2 * a)
        assert len(refusals) == 2 and np.allclose(2 * a @ f.solve(np.ones(200**2)), 1)
        """
    run(program, folder=tmp_path)


def test_a_traceback_does_not_keep_the_runtime():
    f, kernel = tegula.factor(grid(5)), tegula.Kernel(np.zeros(3), "gaussian", length=1)
    failures = []
    for call in (
        lambda: f.solve(np.full(25, np.nan)),
        lambda: f.refactor(0 * grid(5)),
        lambda: tegula.factor(kernel),
        lambda: tegula.solve(kernel, np.ones(3), transposed=True),
    ):
        with pytest.raises(ValueError) as failure:
            call()
        failures.append(failure)
        assert tegula.start(cpus=1, gpus=0).cpus == 1
    tegula.stop()


def test_calls_release_the_gil():
    a = grid(300)
    solving = threading.Thread(target=tegula.factor, args=(a,))
    moments = [time.monotonic()]
    solving.start()
    while solving.is_alive():
        time.sleep(0.001)
        moments.append(time.monotonic())
    assert np.diff(moments).max() < (moments[-1] - moments[0]) / 2


def test_threads_may_call_at_once():
    tegula.stop()
    shared = tegula.factor(grid(9))
    tegula.stop()

    def work(seed):
        a = [general(7), definite(520), grid(9, 0.3)][seed % 3]
        b = random(a.shape[0], seed=seed)
        if seed % 10 == 9:
            tegula.start(gpus=0)
        assert_close(tegula.solve(a, b), reference(a, b))
        assert_close(shared.solve(random(81, seed=seed)), reference(grid(9), random(81, seed=seed)))
        assert_close(shared.inverse_diagonal(), np.linalg.inv(grid(9).toarray()).diagonal())

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(24)))
    tegula.stop()


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_multiprocessing(method, tmp_path):
    program = f"""
        import multiprocessing, pickle, tegula
        from support import assert_close, definite, grid, reference

        a, b = definite(600), np.ones(600)
        inherited = [tegula.factor(a), pickle.loads(pickle.dumps(tegula.factor(a)))]

        def work(passed):
            for f in inherited:
                assert_close(f.solve(b), reference(a, b))
            assert_close(passed.solve(b[:81]), reference(grid(9), b[:81]))
            return tegula.factor(2 * a)

        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                for f in pool.map(work, 3 * [tegula.factor(grid(9))]):
                    assert_close(2 * f.solve(b), inherited[0].solve(b))
                pool.close()
                pool.join()
        """
    run(program, folder=tmp_path)


def test_a_fork_during_a_call_of_another_thread(tmp_path):
    program = """
        import os, threading, time, tegula
        f, b, goes_on = tegula.factor(np.eye(600) + 1), np.ones(600), True
        def keep_solving():
            while goes_on:
                f.solve(b)
        threading.Thread(target=keep_solving).start()
        with tegula.trace():
            for _ in range(20):
                time.sleep(0.003)
                if (child := os.fork()) == 0:
                    os._exit(0 if np.allclose(f.solve(b), 1 / 601) else 1)
                print(os.waitpid(child, 0)[1], end="", flush=True)
            goes_on = False
        """
    assert run(program, folder=tmp_path) == 20 * "0"


def test_the_runtime_can_be_chosen(tmp_path):
    a = definite(1500)
    f = tegula.factor(a)
    try:
        assert tegula.start(cpus=1, gpus=0, host_memory=8e6).gpus == ()
        with pytest.raises(MemoryError):
            f.solve(np.ones(1500))
        with pytest.raises(MemoryError, match="99 GPUs"):
            tegula.start(gpus=99)
        tegula.start(cpus=1, gpus=0, host_memory=8e6, scratch=tmp_path)
        assert_close(f.solve(np.ones(1500)), reference(a, np.ones(1500)))
    finally:
        tegula.stop()


@pytest.mark.parametrize("ending", ["pass", "tegula.stop(); MPI.Finalize()"])
def test_ranks(ending, tmp_path):
    if not tegula.versions()["mpi"] or not shutil.which("mpirun"):
        pytest.skip("needs a build with MPI")
    pytest.importorskip("mpi4py")
    program = f"""
        import tegula
        from mpi4py import MPI
        from support import assert_close, general, grid, reference, wide

        world = MPI.COMM_WORLD
        own = general(530, seed=world.rank)
        assert_close(tegula.solve(own, np.ones(530)), reference(own, np.ones(530)))
        team = world.Split(world.rank // 2)
        assert tegula.start(cpus=1, gpus=0, communicator=team).ranks == team.size
        a = grid(8 + world.rank // 2)
        f = tegula.factor(a, tile=16)
        assert_close(f.solve(np.ones(a.shape[0])), reference(a, np.ones(a.shape[0])))
        assert_close(f.inverse_on_pattern().toarray(), np.linalg.inv(wide(a)) * (wide(a) != 0))
        print(team.size, flush=True)
        {ending}
        """
    assert sorted(run(program, "mpirun", "-n", "3", folder=tmp_path).replace("\n", "")) == ["1", "2", "2"]
