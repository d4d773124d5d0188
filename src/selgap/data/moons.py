"""Two moons, whose posterior is known, and the paper's three affine shifts of them."""

from dataclasses import replace

import numpy as np

from selgap.checks import Array
from selgap.data.dataset import Dataset, Split, numbered_split

_TURN = np.pi / 6
# Each is a matrix and an offset.
SHIFTS: dict[str, tuple[list[list[float]], list[float]]] = {
    "shear": ([[1, 1.25], [0, 1]], [0, 0]),
    "rotation": ([[np.cos(_TURN), -np.sin(_TURN)], [np.sin(_TURN), np.cos(_TURN)]], [0, 0]),
    "translation": ([[1, 0], [0, 1]], [1, -0.5]),
}
_GRID_SIDE = 120
_ARC_POINTS = 128


def moons(
    sigma: float, train_rows: int = 2000, test_rows: int = 5000, shifts: bool = False
) -> Dataset:
    """The split `grid` is a mesh over the plane, for drawing decision boundaries."""
    rng = np.random.default_rng(0)
    points, labels = sample(train_rows, sigma, rng)
    splits = {"train": numbered_split("train", points, labels)}
    points, labels = sample(test_rows, sigma, rng)
    test = replace(numbered_split("test", points, labels), posterior=posterior(points, sigma))
    splits["test"] = test
    for name, (matrix, offset) in SHIFTS.items() if shifts else ():
        # A moved point keeps the posterior of the place it came from.
        splits[name] = replace(test, inputs=points @ np.transpose(matrix) + offset)
    everything = np.vstack([split.inputs[:] for split in splits.values()])
    return Dataset(["upper moon", "lower moon"], splits | {"grid": _grid(everything, sigma)})


def sample(rows: int, sigma: float, rng: np.random.Generator) -> tuple[Array, Array]:
    labels = rng.integers(2, size=rows)
    centres = _arcs(rng.uniform(0, np.pi, rows))[labels, np.arange(rows)]
    return centres + sigma * rng.standard_normal((rows, 2)), labels


def posterior(points: Array, sigma: float) -> Array:
    """P(class | point), by Gauss-Legendre quadrature along each arc, in log space."""
    nodes, weights = np.polynomial.legendre.leggauss(max(_ARC_POINTS, int(8 / sigma)))
    logs = []
    for arc in _arcs((nodes + 1) * np.pi / 2):
        # The point's own squared length is common to both classes, and cancels.
        exponents = (points @ arc.T - (arc**2).sum(axis=1) / 2) / sigma**2
        top = exponents.max(axis=1)
        logs.append(top + np.log(np.exp(exponents - top[:, None]) @ weights))
    return np.exp(np.array(logs) - np.logaddexp(*logs)).T


def _arcs(angles: Array) -> Array:
    upper = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.stack([upper, [1, 0.5] - upper])


def _grid(points: Array, sigma: float) -> Split:
    low, high = np.quantile(points, [0.002, 0.998], axis=0) + np.array([[-0.2], [0.2]])
    across, up = np.meshgrid(*np.linspace(low, high, _GRID_SIDE).T)
    mesh = np.column_stack([across.ravel(), up.ravel()])
    known = posterior(mesh, sigma)
    return replace(numbered_split("grid", mesh, known.argmax(axis=1)), posterior=known)
