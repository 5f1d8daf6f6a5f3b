"""The linear systems of an implicit step: (shift x capacity + stiffness) u = heat, for a few complex shifts.

Values are shaped (shift, radial node or mode, depth node).
"""

from functools import cache

import numpy as np
from scipy.linalg import lapack

from heatspec.discrete.balance import midrange
from heatspec.discrete.rules import lobatto
from heatspec.model.arrays import Array
from heatspec_backends.fd.space import Space


class Banded:
    """In depth alone: one band for all shifts."""

    def __init__(self, space: Space, shifts: np.ndarray, temperature: Array, t: float, **states: Array) -> None:
        balance, degree = space.balance, space.grid.degree
        band = np.zeros((len(shifts), space.grid.size, 3 * degree + 1), dtype=complex)
        band[..., degree:] = balance.release_fixed(balance.stiffness(temperature, t, **states)).T
        band[..., 2 * degree] += shifts[:, None] * midrange(balance.capacity(temperature, **states), 1)
        self._degree = degree
        self._factor, self._pivots, _ = lapack.zgbtrf(
            band.reshape(-1, 3 * degree + 1).T, degree, degree, overwrite_ab=1
        )

    def solve(self, heat: np.ndarray) -> np.ndarray:
        """Members that lie side by side share the matrix, so each is one right-hand side."""
        sides = heat.swapaxes(0, 1)
        columns = sides.reshape(len(sides), -1).T
        solved, _ = lapack.zgbtrs(self._factor, self._degree, self._degree, columns, self._pivots, overwrite_b=1)
        return np.asarray(solved.T.reshape(sides.shape).swapaxes(0, 1))


class Condensed:
    """Under a beam, for each radial mode. The properties count as even over the radius and over each block.

    A block's matrix is then k / h (S + z W), with the same S and W for all. Their modes give its inner nodes from
    its ends, which leaves a tridiagonal system for the ends of all blocks.
    """

    def __init__(self, space: Space, shifts: np.ndarray, temperature: Array, t: float, **states: Array) -> None:
        assert space.radial, "a beam has its radii"
        grid, balance = space.grid, space.balance
        conductivity, capacity, sink = balance.by_block(temperature, **states)
        self._scale = conductivity / grid.widths
        z = (
            (shifts[:, None, None] * capacity + sink) / conductivity + space.radial.modes.squares[:, None]
        ) * grid.widths**2
        rates, self._shapes, self._coupling, ends = _block_modes(grid.degree)
        self._inverse = 1 / (z[..., None] + rates)
        own, other = np.moveaxis(ends - _times(self._inverse, self._coupling[:, :1] * self._coupling), -1, 0)

        self._inner, self._ends = grid.index[:, 1:-1], np.unique(grid.index[:, [0, -1]])
        self._tops = tops = self._ends.searchsorted(grid.index[:, 0])
        diagonal, beside = np.zeros((2, *z.shape[:2], len(self._ends)), dtype=complex)
        diagonal[..., tops] = own = self._scale * (own + z * grid.rule.weights[0])
        diagonal[..., tops + 1] += own
        beside[..., tops] = self._scale * other
        for node, conductance in grid.contacts:
            below = self._ends.searchsorted(node)
            diagonal[..., below - 1 : below + 1] += conductance
            beside[..., below - 1] = -conductance
        for node, end in balance.exchanges:
            diagonal[..., -1 if node else 0] += midrange(end.conductance(temperature[..., node], t), 0)
        self._fixed = [-1 if node else 0 for node, _ in balance.fixed]
        beside[..., [2 * side for side in self._fixed]] = 0.0
        self._factors = lapack.zgttrf(beside.ravel()[:-1], diagonal.ravel(), beside.ravel()[:-1])[:5]

    def solve(self, heat: np.ndarray) -> np.ndarray:
        modal = _times(heat.take(self._inner, axis=-1), self._shapes) * self._inverse
        passed, at_ends = _times(modal, self._coupling), heat.take(self._ends, axis=-1)
        at_ends[..., self._tops] -= passed[..., 0]
        at_ends[..., self._tops + 1] -= passed[..., 1]
        at_ends[..., self._fixed] = 0.0
        at_ends = lapack.zgttrs(*self._factors, at_ends.reshape(-1, 1))[0].reshape(at_ends.shape)
        modal *= 1 / self._scale[:, None]
        modal -= self._inverse * _times(at_ends.take(self._tops[:, None] + [0, 1], axis=-1), self._coupling.T)
        solved = np.empty_like(heat)
        solved[..., self._ends], solved[..., self._inner] = at_ends, _times(modal, self._shapes.T)
        return solved


@cache
def _block_modes(degree: int) -> tuple[Array, Array, Array, Array]:
    """The inner nodes' rates, shapes and coupling to both ends; and that of one end to itself and the other."""
    rule = lobatto(degree + 1)
    stiffness, root = rule.derivative.T * rule.weights @ rule.derivative, np.sqrt(rule.weights[1:-1, None])
    rates, vectors = np.linalg.eigh(stiffness[1:-1, 1:-1] / root / root.T)
    return rates, vectors / root, (vectors / root).T @ stiffness[1:-1, [0, -1]], stiffness[0, [0, -1]]


def _times(values: np.ndarray, matrix: Array) -> np.ndarray:
    """As one product, where @ would make one for each leading index."""
    return np.asarray((values.reshape(-1, len(matrix)) @ matrix).reshape(*values.shape[:-1], -1))
