"""Fits a Gaussian field on a grid to noisy observations, by the gradient of their likelihood.

The field has the sparse precision matrix Q = τ² (κ² I + L)², where L is the grid's Laplacian. That makes it
a Matérn field whose range is √8 / κ cells. The gradient of each log-determinant is a selected inverse.
"""

import numpy as np
import scipy.sparse
import torch

import tegula
import tegula.torch

# κ, τ and the noise's standard deviation.
TRUTH = 0.4, 1.0, 0.2


def powers_of_laplacian(side: int) -> tuple[torch.Tensor, torch.Tensor]:
    """The places of L², and a row with the values there for each of I, L and L²."""
    differences = scipy.sparse.diags([-1.0, 1.0], [0, 1], shape=(side - 1, side))
    laplacian = scipy.sparse.csr_array(scipy.sparse.kronsum(*2 * [differences.T @ differences]))
    powers = scipy.sparse.csr_array(scipy.sparse.identity(side**2)), laplacian, laplacian @ laplacian
    places = powers[2].nonzero()
    return torch.tensor(np.stack(places)), torch.tensor(np.stack([power[places] for power in powers]))


def fit(side: int) -> list[float]:
    places, (identity, laplacian, squared) = powers_of_laplacian(side)
    n = side**2

    def precision(kappa: torch.Tensor, tau: torch.Tensor, diagonal: torch.Tensor | float = 0.0) -> torch.Tensor:
        values = tau**2 * (kappa**4 * identity + 2 * kappa**2 * laplacian + squared) + diagonal * identity
        return torch.sparse_coo_tensor(places, values, (n, n), check_invariants=True)

    rng = np.random.default_rng(0)
    truth = torch.tensor(TRUTH, dtype=torch.float64)
    observed = tegula.factor(precision(truth[0], truth[1])).sample(rng=rng) + truth[2] * torch.tensor(
        rng.normal(size=n)
    )

    logarithms = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([logarithms], max_iter=50, tolerance_grad=1e-5, line_search_fn="strong_wolfe")

    def deviance() -> torch.Tensor:
        """−2 log p(observed) / n, less a constant."""
        optimizer.zero_grad()
        kappa, tau, noise = logarithms.exp()
        prior, posterior = precision(kappa, tau), precision(kappa, tau, noise**-2)
        mean = tegula.torch.solve(posterior, observed / noise**2)
        determinants = tegula.torch.logdet(posterior) - tegula.torch.logdet(prior) + 2 * n * noise.log()
        loss = (determinants + observed @ (observed - mean) / noise**2) / n
        loss.backward()
        return loss

    optimizer.step(deviance)
    return [float(value) for value in logarithms.detach().exp()]


if __name__ == "__main__":
    for name, fitted, true in zip(("κ", "τ", "noise"), fit(side=100), TRUTH, strict=True):
        print(f"{name:6}{fitted:.3f}, for a true {true}")
