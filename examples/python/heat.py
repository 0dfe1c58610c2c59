"""The heat equation on a square, by linear finite elements and Crank-Nicolson steps with one factor."""

from typing import Any

import numpy as np
import scipy.sparse

import tegula


def triangulate(cells: int) -> tuple[Any, Any]:
    """The nodes of the unit square, and the three nodes of each triangle."""
    line = np.linspace(0, 1, cells + 1)
    nodes = np.stack(np.meshgrid(line, line), axis=-1).reshape(-1, 2)
    corners = np.arange(len(nodes)).reshape(cells + 1, -1)[:-1, :-1].reshape(-1, 1)
    halves = np.array([[0, 1, cells + 2], [0, cells + 2, cells + 1]])
    return nodes, np.concatenate([corners + half for half in halves])


def assemble(nodes: Any, triangles: Any) -> tuple[Any, Any]:
    """The mass and stiffness matrices."""
    opposite_edges = nodes[np.roll(triangles, -1, axis=1)] - nodes[np.roll(triangles, 1, axis=1)]
    areas = np.abs(np.linalg.det(opposite_edges[:, :2]))[:, None, None] / 2
    places = np.repeat(triangles, 3, axis=1).ravel(), np.tile(triangles, 3).ravel()
    mass = areas * (1 + np.eye(3)) / 12
    stiffness = opposite_edges @ opposite_edges.transpose(0, 2, 1) / (4 * areas)
    return scipy.sparse.csr_array((mass.ravel(), places)), scipy.sparse.csr_array((stiffness.ravel(), places))


def simulate(cells: int, steps: int, duration: float = 0.05) -> float:
    """Cool a plate whose edges are at zero, and give the largest error against the exact temperature."""
    nodes, triangles = triangulate(cells)
    inside = np.all((nodes > 0) & (nodes < 1), axis=1)
    mass, stiffness = (matrix[inside][:, inside] for matrix in assemble(nodes, triangles))
    half_step = duration / steps / 2
    implicit = tegula.factor(mass + half_step * stiffness)
    explicit = mass - half_step * stiffness

    temperature = start = np.sin(np.pi * nodes[inside]).prod(axis=1)
    for _ in range(steps):
        temperature = implicit.solve(explicit @ temperature)
    print(implicit.report)
    return float(np.abs(temperature - np.exp(-2 * np.pi**2 * duration) * start).max())


if __name__ == "__main__":
    print(f"error     {simulate(cells=200, steps=100):.1e}")
