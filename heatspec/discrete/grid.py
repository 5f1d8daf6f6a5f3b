"""The depth grid: blocks of Gauss-Lobatto nodes that share their end nodes, except across a contact resistance."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise

import numpy as np

from heatspec.discrete.rules import lobatto
from heatspec.model.arrays import ROUNDING, Array, Indices
from heatspec.model.problem import Problem
from heatspec.model.terms.conduction import contact_drop


class Grid:
    """`edges` bound the blocks, and include every edge of a layer.

    Values are either nodal, with the nodes on the last axis, or local, with (block, node of the block) there.
    Volumes, conductances and loads are in the measure of `Geometry.area`.
    """

    def __init__(self, problem: Problem, edges: Array, degree: int) -> None:
        self.problem, self.edges, self.degree = problem, edges, degree
        self.rule = lobatto(degree + 1)
        self.widths = edges[1:] - edges[:-1]
        self.layer = problem.layer_of(edges[:-1] + self.widths / 2)
        areas = problem.geometry.area(edges[:-1, None] + self.widths[:, None] * self.rule.nodes)
        self.weights = self.widths[:, None] * self.rule.weights * areas  # each local node's volume: 0 at a centre
        self.flux_weights = self.rule.weights * areas / self.widths[:, None]
        first_blocks = np.searchsorted(self.layer, np.arange(len(problem.layers) + 1)).tolist()
        self.blocks_of_layer = [slice(*ends) for ends in pairwise(first_blocks)]
        self.index: Indices = np.arange(len(self.widths))[:, None] * degree + np.arange(degree + 1)
        self.contacts: list[tuple[int, float]] = []  # the node below each, and its conductance
        for layer, first in zip(problem.layers[1:], first_blocks[1:], strict=False):
            if layer.contact_resistance:
                self.index[first:] += 1
                conductance = areas[first, 0] / contact_drop(layer.contact_resistance, 1.0)
                self.contacts.append((int(self.index[first, 0]), conductance))
        self.size = int(self.index[-1, -1]) + 1
        self.end_areas = {0: float(areas[0, 0]), self.size - 1: float(areas[-1, -1])}  # by their nodes

    @cached_property
    def depths(self) -> Array:
        """Local. A block's end nodes are moved just inside it, so that they read their own side of a jump."""
        inset = np.minimum(10 * ROUNDING * self.problem.depth, self.widths / 1e4)[:, None]
        nodes = self.edges[:-1, None] + self.widths[:, None] * self.rule.nodes
        return np.minimum(np.maximum(nodes, self.edges[:-1, None] + inset), self.edges[1:, None] - inset)

    @cached_property
    def node_depths(self) -> Array:
        """Nodal."""
        depths = np.empty(self.size)
        depths[self.index] = self.depths
        return depths

    def per_block(self, of_layers: Iterable[float]) -> Array:
        """One value for each layer, in a shape that multiplies local values."""
        return np.array(list(of_layers))[self.layer, None]

    def assemble(self, local: Array) -> Array:
        """Sums local values into nodal ones."""
        flat = local.reshape(*local.shape[:-2], -1)
        firsts, seconds, is_shared = self._copies
        return np.asarray(flat.take(firsts, axis=-1) + flat.take(seconds, axis=-1) * is_shared)

    def assemble_load(self, local: Array) -> Array:
        """The same for a source's heat. A centre has no volume to take its trace of that, so its neighbour does."""
        load = self.assemble(local)
        if self.problem.geometry.has_centre:
            load[..., 1] += load[..., 0]
            load[..., 0] = 0.0
        return load

    @cached_property
    def _copies(self) -> tuple[Indices, Indices, Array]:
        """Where each node stands first and last among the local values, and 1 if those are two places."""
        local, nodes = self.index.ravel(), np.arange(self.size)
        firsts, lasts = local.searchsorted(nodes), local.searchsorted(nodes, side="right") - 1
        return firsts, lasts, 1.0 * (firsts != lasts)

    def reader(self, x: Array) -> Callable[[Array], Array]:
        """Takes values shaped (nodes, ...) to these depths, shaped (depths, ...). An edge reads the block above it."""
        block = np.searchsorted(self.edges[1:-1] + ROUNDING * self.problem.depth, x)
        nodes, weights = self.index[block], self.rule.basis((x - self.edges[block]) / self.widths[block])
        if self.size <= 24 * self.degree:  # a dense product is then the quicker
            matrix = np.zeros((len(x), self.size))
            matrix[np.arange(len(x))[:, None], nodes] = weights
        else:
            from scipy.sparse import csr_array  # slow to import, and a usual grid does without

            firsts = np.arange(len(x) + 1) * (self.degree + 1)
            matrix = csr_array((weights.ravel(), nodes.ravel(), firsts), shape=(len(x), self.size))
        return lambda nodal: (matrix @ nodal.reshape(len(nodal), -1)).reshape(len(x), *nodal.shape[1:])

    def conduction(self, conductivity: Array) -> Array:
        """The heat conducted out of each node per kelvin of each other, in LAPACK's band form.

        Entry (i, j) is at [degree + i - j, j]. The conductivity is local and scales the columns, which is the
        derivative of the flux also where it varies with temperature.
        """
        degree, slopes = self.degree, self.rule.derivative
        blocks = ((slopes.T * self.flux_weights[:, None, :]) @ slopes) * conductivity[:, None, :]
        node = np.arange(degree + 1)
        places = (degree + node[:, None] - node) * self.size + self.index[:, None, :]
        summed = np.bincount(places.ravel(), blocks.ravel(), (2 * degree + 1) * self.size)
        band = np.asarray(summed, dtype=float).reshape(-1, self.size)
        for below, conductance in self.contacts:
            band[degree, below - 1 : below + 1] += conductance
            band[degree - 1, below] = band[degree + 1, below - 1] = -conductance
        return band


def graded(low: float, high: float, first: float, last: float, growth: float) -> list[float]:
    """The inner edges of blocks that start at the sizes `first` and `last` and grow towards the middle."""
    length, from_low, from_high = high - low, [0.0], [0.0]
    while True:
        reach_low, reach_high = max(first, growth * from_low[-1]), max(last, growth * from_high[-1])
        step = min(reach_low - from_low[-1], reach_high - from_high[-1])
        if length - from_low[-1] - from_high[-1] < 1.6 * step:
            return [low + each for each in from_low[1:]] + [high - each for each in reversed(from_high[1:])]
        if step == reach_low - from_low[-1]:
            from_low.append(reach_low)
        else:
            from_high.append(reach_high)
