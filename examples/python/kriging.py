"""Fit a Gaussian process to scattered data by maximum likelihood, and predict at new points."""

from typing import Any

import numpy as np
import scipy.optimize

import tegula

#: The lengths along x and y, the variance and the nugget.
TRUTH = np.array([0.08, 0.2, 2.0, 0.05])


def covariance(points: Any, parameters: Any) -> tegula.Kernel:
    return tegula.Kernel(points, "matern32", length=parameters[:2], variance=parameters[2], diagonal=parameters[3])


def simulate(count: int) -> tuple[Any, Any]:
    random = np.random.default_rng(1)
    points = random.random((count, 2))
    return points, tegula.factor(covariance(points, TRUTH)).sample(rng=random, covariance="matrix")


def fit(points: Any, y: Any) -> Any:
    """The parameters are positive, so the search is over their logarithms."""

    def cost(logarithms: Any) -> tuple[float, Any]:
        process = tegula.GaussianProcess(covariance(points, np.exp(logarithms)), y)
        gradient = np.hstack(process.gradient().value) * np.exp(logarithms)
        return -process.log_likelihood().value / len(y), -gradient / len(y)

    start = np.log([0.1, 0.1, y.var(), y.var() / 10])
    bounds = [(value - 7, value + 7) for value in start]
    return np.exp(scipy.optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x)


def validate(count: int) -> tuple[Any, float]:
    """The parameters that four fifths of the data give, and how many of the rest their 95% intervals cover."""
    points, y = simulate(count)
    known = count * 4 // 5
    parameters = fit(points[:known], y[:known])
    process = tegula.GaussianProcess(covariance(points[:known], parameters), y[:known])
    # An observation also has the noise.
    spread = np.hypot(process.standard_errors(points[known:]), np.sqrt(parameters[3]))
    return parameters, float(np.mean(np.abs(process.means(points[known:]) - y[known:]) < 1.96 * spread))


if __name__ == "__main__":
    found, covered = validate(3000)
    print(f"true      {TRUTH}\nfitted    {found.round(3)}\ncovered   {covered:.1%}")
