"""Kernels and Gaussian processes, against NumPy and SciPy."""

import pickle

import numpy as np
import pytest
import scipy.spatial.distance
import scipy.stats

import tegula

RANDOM = np.random.default_rng(1)
POINTS, OTHERS, Y, NOISE = RANDOM.random((600, 2)), RANDOM.random((9, 2)), RANDOM.normal(size=600), RANDOM.random(600)


def between(rows, columns, lengths, variance):
    z = np.sqrt(3) * scipy.spatial.distance.cdist(rows / lengths, columns / lengths)
    return variance * (1 + z) * np.exp(-z)


def likelihood(parameters):
    a = between(POINTS, POINTS, parameters[:2], parameters[2]) + np.diag(NOISE + parameters[3])
    return scipy.stats.multivariate_normal(cov=a).logpdf(Y)


@pytest.mark.parametrize("method", ["auto", "ulv"])
def test_process(method):
    kernel = tegula.Kernel(POINTS, "matern32", length=[0.1, 0.3], variance=2, diagonal=NOISE)
    process = tegula.GaussianProcess(kernel, Y, method=method)
    parameters = np.array([0.1, 0.3, 2, 0])
    value, error = process.log_likelihood()
    assert abs(value - likelihood(parameters)) <= error + 1e-8 and error <= 0.051
    differences = [(likelihood(parameters + step) - likelihood(parameters - step)) / 2e-6 for step in 1e-6 * np.eye(4)]
    gradient, errors = process.gradient()
    assert np.all(np.abs(np.hstack(gradient) - differences) <= np.hstack(errors) + 1e-3)
    assert (errors.variance > 1e-6) == (method == "ulv")

    k = between(POINTS, OTHERS, parameters[:2], 2)
    solved = np.linalg.solve(between(POINTS, POINTS, parameters[:2], 2) + np.diag(NOISE), k)
    tegula.stop()
    for one in (process, pickle.loads(pickle.dumps(process))):
        assert np.allclose(one.means(OTHERS), solved.T @ Y, atol=1e-6)
        assert np.allclose(one.standard_errors(OTHERS), np.sqrt(2 - (k * solved).sum(axis=0)), atol=1e-6)
    x = np.stack([Y, 1j * NOISE], axis=1)
    assert np.allclose(kernel.product_at(OTHERS, x), k.T @ x)


def test_ulv_gives_a_log_determinant_on_request():
    kernel = tegula.Kernel(POINTS, "matern32", length=0.2, diagonal=0.01)
    right = np.linalg.slogdet(between(POINTS, POINTS, 0.2, 1) + 0.01 * np.eye(600))[1]
    assert tegula.solve(kernel, Y, method="ulv", report=True)[1].logdet is None
    report = tegula.solve(kernel, Y, method="ulv", logdet=True, logdet_tolerance=1e-3, report=True)[1]
    assert abs(report.logdet - right) <= report.logdet_error + 1e-8 <= 1e-3
    assert abs(tegula.factor(kernel, method="ulv").slogdet().logabsdet - right) <= 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda kernel: tegula.GaussianProcess(kernel, Y[1:]), "600 rows"),
        (lambda kernel: tegula.GaussianProcess(kernel, Y * 1j), "real"),
        (lambda kernel: tegula.GaussianProcess(kernel, Y).means([0.5, 0.5]), "a row of 2"),
        (lambda kernel: tegula.GaussianProcess(tegula.Kernel(POINTS, "helmholtz", wavenumber=1), Y), "covariance"),
        (lambda kernel: tegula.solve(tegula.Kernel(POINTS, "gaussian", length=1, diagonal=[1, 2]), Y), "each point"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call(tegula.Kernel(POINTS, "gaussian", length=0.2, diagonal=1))
