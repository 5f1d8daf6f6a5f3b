"""Quadrature rules on [0, 1], with the polynomial calculus on their nodes."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import legendre

from heatspec.model.arrays import Array


@dataclass(frozen=True, eq=False)
class Rule:
    nodes: Array

    @cached_property
    def to_legendre(self) -> Array:
        """values @ this gives the Legendre coefficients, whose last ones show how well the values are resolved."""
        return np.asarray(np.linalg.inv(legendre.legvander(2 * self.nodes - 1, len(self.nodes) - 1)).T, order="C")

    @cached_property
    def weights(self) -> Array:
        return self.to_legendre[:, 0].copy()

    @cached_property
    def derivative(self) -> Array:
        """this @ values gives the slopes at the nodes."""
        matrix: Array = self._barycentric / self._barycentric[:, None] / self._gaps
        matrix -= np.diag(matrix.sum(axis=1))
        return matrix

    def basis(self, at: Array) -> Array:
        """this @ values interpolates; its last axis runs over the nodes."""
        gaps = at[..., None] - self.nodes
        gaps[gaps == 0] = 1e-100
        terms: Array = self._barycentric / gaps
        return terms / (terms @ np.ones(len(self.nodes)))[..., None]

    def roughness(self, values: Array) -> Array:
        """The size of the last two Legendre coefficients along the last axis."""
        last = np.abs(self.to_legendre[:, -2:].T @ values.reshape(-1, values.shape[-1]).T)
        return np.asarray((last[0] + last[1]).reshape(values.shape[:-1]))

    @cached_property
    def _gaps(self) -> Array:
        return self.nodes[:, None] - self.nodes + np.eye(len(self.nodes))

    @cached_property
    def _barycentric(self) -> Array:
        return np.asarray(1 / self._gaps.prod(axis=1))


@cache
def gauss(count: int) -> Rule:
    return Rule((legendre.leggauss(count)[0] + 1) / 2)


@cache
def lobatto(count: int) -> Rule:
    """Both ends are nodes."""
    inner = np.sort(legendre.Legendre.basis(count - 1).deriv().roots().real)
    return Rule(np.concatenate([[0.0], (inner + 1) / 2, [1.0]]))


@cache
def radau(count: int) -> Rule:
    """The right end is a node."""
    roots = np.sort((legendre.Legendre.basis(count) - legendre.Legendre.basis(count - 1)).roots().real)
    return Rule(np.concatenate([(roots[:-1] + 1) / 2, [1.0]]))


def composite(edges: Array, count: int) -> tuple[Array, Array]:
    """The points and weights of a Gauss rule on each interval, shaped (intervals, count)."""
    rule, widths = gauss(count), (edges[1:] - edges[:-1])[:, None]
    return edges[:-1, None] + widths * rule.nodes, widths * rule.weights
