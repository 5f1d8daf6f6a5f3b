"""Spots that stay: T(x, place, t) is the sum over the centres of one spot's T(x, |place - centre|, t)."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from heatspec.analysis.cells import mesh_of
from heatspec.discrete.rules import lobatto
from heatspec.model.arrays import Array
from heatspec.model.pattern import Pattern
from heatspec.model.problem import Probe, Problem
from heatspec.model.solution import Sampler, Solution

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NODES = 15  # in a radial block, which hold the reference solver's own polynomials
_PAIRS_AT_ONCE = 1 << 17


class Radii:
    """Nodes on which an axisymmetric solution is read once, and from which any other radius is interpolated."""

    def __init__(self, solution: Solution, count: int = _NODES) -> None:
        edges = mesh_of(solution)[1]
        assert edges is not None, "a pattern has a beam"
        self.edges, self.widths, self._rule = edges, np.diff(edges), lobatto(min(count, _NODES))
        self.nodes = np.append(0.0, edges[:-1, None] + self.widths[:, None] * self._rule.nodes[1:])

    def weights(self, places: np.ndarray, centres: np.ndarray) -> "csr_array":
        """Of the nodes in the sum over the centres, shaped (places, nodes)."""
        from scipy.sparse import csr_array  # slow to import, and every run imports this module

        r, count = np.abs(places[:, None] - centres), len(self._rule.nodes)
        block = np.searchsorted(self.edges[1:-1], r)
        shares = (r - self.edges[block]) / self.widths[block]
        weights = self._rule.basis(np.minimum(shares, 1.0)) * (shares <= 1)[..., None]  # no heat gets beyond the last
        nodes = (block * (count - 1))[..., None] + np.arange(count)
        firsts = np.arange(len(places) + 1) * len(centres) * count
        return csr_array((weights.ravel(), nodes.ravel(), firsts), shape=(len(places), len(self.nodes)))


def spot_problem(problem: Problem) -> Problem:
    """From one source's pattern alone: one spot on the axis, with each probe as far from it as from the nearest."""
    ((pattern, _),) = problem.patterns

    def moved(points: tuple[Probe, ...]) -> tuple[Probe, ...]:
        distances = pattern.distance(problem.places_of(points)[1]).tolist()
        return tuple(Probe(each.name, each.depth, radius) for each, radius in zip(points, distances, strict=True))

    sources = tuple(replace(each, pattern=None) for each in problem.sources)
    return replace(problem, sources=sources, probes=moved(problem.probes), watched=moved(problem.watched))


@dataclass(frozen=True)
class SpotsResponse:
    pattern: Pattern
    solution: Solution  # of `spot_problem`

    def point_sampler(self, x: Array, places: np.ndarray) -> Sampler:
        radii = Radii(self.solution)
        (depths, depth), (distinct, place) = np.unique(x, return_inverse=True), np.unique(places, return_inverse=True)
        parts = np.array_split(distinct, 1 + len(distinct) * len(self.pattern.centres) // _PAIRS_AT_ONCE)
        weights = np.concatenate([radii.weights(some, self.pattern.centres).toarray() for some in parts])
        weights = weights[:, used := np.union1d(0, np.flatnonzero(weights.any(axis=0)))]
        at_nodes = self.solution.sampler(depths, radii.nodes[used])
        by_depth = np.split(np.argsort(depth, kind="stable"), np.cumsum(np.bincount(depth))[:-1])

        def sample(t: Array) -> Array:
            nodal, values = at_nodes(t), np.empty((len(x), len(t)))
            for row, points in enumerate(by_depth):
                values[points] = weights[place[points]] @ nodal[:, row].T
            return values.T

        return sample
