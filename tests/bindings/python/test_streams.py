"""Tegula waits for a slow producer on the caller's stream, and that stream's next work sees x."""

import numpy as np
import pytest
from support import Library, assert_close, definite, random, reference, require_gpu, run

import tegula

HALF_A_SECOND = 10**9


@pytest.fixture(params=[8, 700])
def system(request):
    a, b = definite(request.param), random(request.param)
    tegula.hardware()
    return a, b, reference(a, b)


@pytest.mark.parametrize("is_pinned", [False, True])
def test_torch(system, is_pinned):
    library = Library("torch-cuda")
    torch = library.module
    a, b = map(library.array, system[:2])
    late_a, late_b = torch.full_like(a, np.nan), torch.full_like(b, np.nan)
    late_a = late_a.cpu().pin_memory() if is_pinned else late_a
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(HALF_A_SECOND)
        late_a.copy_(a, non_blocking=True)
        torch.cuda._sleep(HALF_A_SECOND)
        late_b.copy_(b)
        assert not torch.cuda.current_stream().query()
        doubled = 2 * tegula.solve(late_a, late_b)
        assert_close(library.back(doubled), 2 * system[2])


def test_earlier_work_cannot_overwrite_x(system):
    library = Library("torch-cuda")
    torch = library.module
    f, b = tegula.factor(system[0]), library.array(system[1])
    with torch.cuda.stream(torch.cuda.Stream()):
        freed = torch.empty_like(b)
        address = freed.data_ptr()
        torch.cuda._sleep(HALF_A_SECOND)
        freed.fill_(np.nan)
        del freed
        x = f.solve(b)
        assert x.data_ptr() == address
        assert_close(library.back(x), system[2])


@pytest.mark.parametrize("is_per_thread", [False, True])
def test_cupy(system, is_per_thread):
    cupy = Library("cupy").module
    source = (
        'extern "C" __global__ void idle(long long ticks) { for (auto from = clock64(); clock64() - from < ticks;); }'
    )
    idle = cupy.RawKernel(source, "idle")
    a, b = map(cupy.asarray, system[:2])
    late_a, late_b = cupy.full_like(a, np.nan), cupy.full_like(b, np.nan)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream.ptds if is_per_thread else cupy.cuda.Stream(non_blocking=True) as stream:
        idle((1,), (1,), (np.int64(HALF_A_SECOND),))
        late_a[...], late_b[...] = a, b
        assert not stream.done
        assert_close((2 * tegula.solve(late_a, late_b)).get(), 2 * system[2])


def test_jax(system):
    require_gpu()
    jax = Library("jax").module

    @jax.jit
    def slowly(a, load):
        return a + jax.lax.fori_loop(0, 40, lambda _, x: x @ x, load)[0, 0]

    late = slowly(jax.numpy.asarray(system[0]), jax.numpy.zeros((8192, 8192)))
    assert_close(2 * tegula.solve(late, jax.numpy.asarray(system[1])), 2 * system[2])


@pytest.mark.parametrize("names", ["tegula torch cupy jax", "jax cupy torch tegula"])
def test_any_order_of_import(names, tmp_path):
    for name in "torch-cuda", "cupy", "jax":
        Library(name)
    program = f"""
        import importlib
        from support import Library, assert_close, definite, reference

        a, b = definite(2000), np.ones(2000)
        for name in 2 * {names.split()}:
            if name == "tegula":
                import tegula
                assert_close(tegula.solve(a, b), reference(a, b))
                assert tegula.hardware().gpus
                continue
            library = Library(name + "-cuda" * (name == "torch"))
            xp = library.module.numpy if name == "jax" else library.module
            assert_close(library.back(xp.linalg.solve(library.array(a), library.array(b))), reference(a, b))
        """
    run(program, folder=tmp_path, TF_CPP_MIN_LOG_LEVEL="3")
