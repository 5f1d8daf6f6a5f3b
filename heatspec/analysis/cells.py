"""A figure, such as the peak or the damage, over the whole tissue: a polynomial on each of some cells.

A cell's axes are depth and radius or, under a pattern, depth, y and z. The cells start as the blocks of the solver's
mesh, which resolves the temperature wherever heat is put or can gather. Those that matter to a search are then halved
until their polynomials follow the figure.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from heatspec.analysis.surface import rectangles
from heatspec.discrete.mesh import first_mesh
from heatspec.discrete.rules import Rule, lobatto
from heatspec.model.arrays import ROUNDING, Array
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution

DEPTH, RADIUS = 0, 1
# By the number of axes that have a width. The first rule has far fewer points, and enough to rule out most cells.
_RULES = {1: lobatto(11), 2: lobatto(11), 3: lobatto(7)}
_FIRST_RULES = {2: lobatto(6), 3: lobatto(4)}
_MOST_HALVINGS = {1: 20, 2: 7, 3: 5}  # in depth a cell or two each time, which closes in on the onset of damage
_MOST_CELLS = 4000  # to halve at once; more than this is noise, which halving does not remove
_ZOOM_POINTS = {2: 129, 3: 25}  # by the number of axes
_ZOOM_MARGIN = 3  # points on each side of the pick

# The figure at the points (x[i], r[i]).
Figure = Callable[[Array, Array], Array]
# From the least and the greatest value that each cell may hold, and the greatest that any is known to: which matter.
Matters = Callable[[Array, Array, float], np.ndarray]
# From a cell's values on a grid, and the grid's coordinates along each axis: the index of one point.
Pick = Callable[[Array, Sequence[Array]], tuple[int, ...]]


def as_points(places: Array) -> tuple[Array, Array]:
    """From rows with a number for each axis: the depths, and the radii or the places y + iz."""
    return places[:, DEPTH], places[:, 1] + 1j * places[:, 2] if places.shape[1] == 3 else places[:, RADIUS]


def as_rows(x: Array, r: Array) -> Array:
    return np.column_stack([x, r.real, r.imag] if np.iscomplexobj(r) else [x, r])


@dataclass(frozen=True, eq=False)
class Cells:
    """Boxes, by their corners, shaped (cell, axis). A cell with no width in radius lies on the axis."""

    low: Array
    high: Array

    def __len__(self) -> int:
        return len(self.low)

    def __getitem__(self, chosen: np.ndarray) -> "Cells":
        return Cells(self.low[chosen], self.high[chosen])

    @property
    def has_width(self) -> bool:
        return self.low.shape[1] == 3 or bool(self.high[:, RADIUS].any())

    @property
    def dimensions(self) -> int:
        return self.low.shape[1] if self.has_width else 1

    def place(self, cell: int, shares: Array) -> Array:
        """The coordinates that lie these shares of the way through a cell."""
        return np.asarray(self.low[cell] + shares * (self.high[cell] - self.low[cell]))

    def sampled(self, figure: Figure, rule: Rule) -> Array:
        """Shaped (cell, depth node, ...). On the axis there is one radial node."""
        nodes = self.low[:, :, None] * (1 - rule.nodes) + self.high[:, :, None] * rule.nodes
        if not self.has_width:
            return figure(nodes[:, DEPTH].ravel(), np.zeros(nodes[:, DEPTH].size)).reshape(len(self), -1, 1)
        grid = np.indices((len(rule.nodes),) * self.dimensions)
        places = np.stack([nodes[:, axis, index] for axis, index in enumerate(grid)], axis=-1)
        return figure(*as_points(places.reshape(-1, self.dimensions))).reshape(places.shape[:-1])

    def across(self, low: Array, high: Array) -> "Cells":
        """Each of these cells on the axis, repeated between each pair of lateral corners."""
        corners = [
            np.column_stack(
                [np.repeat(own[:, DEPTH], len(lateral)), np.tile(lateral.reshape(len(lateral), -1), (len(self), 1))]
            )
            for own, lateral in ((self.low, low), (self.high, high))
        ]
        return Cells(*corners)

    def halved(self, along: np.ndarray) -> "Cells":
        """`along` says for each cell which of its axes."""
        low, high = self.low, self.high
        for axis in range(along.shape[1]):
            cut = np.flatnonzero(along[:, axis])
            middles, count = (low[cut, axis] + high[cut, axis]) / 2, len(low)
            low, high, along = (np.concatenate([each, each[cut]]) for each in (low, high, along))
            high[cut, axis] = low[count:, axis] = middles
        return Cells(low, high)


@dataclass(frozen=True, eq=False)
class Piecewise:
    cells: Cells
    values: Array  # (cell, depth node, ...), at Lobatto's nodes
    tails: Array  # (cell, axis): the size of the last Legendre coefficients

    @classmethod
    def of(cls, figure: Figure, cells: Cells, rule: Rule) -> "Piecewise":
        values = cells.sampled(figure, rule)
        along = (rule.roughness(np.moveaxis(values, 1 + axis, -1)) for axis in range(cells.dimensions))
        return cls(cells, values, np.column_stack([each.reshape(len(cells), -1).max(axis=1) for each in along]))

    @property
    def errors(self) -> Array:
        """Of each cell's polynomial."""
        return np.asarray(self.tails.sum(axis=1))

    @property
    def at_nodes(self) -> Array:
        """Shaped (cell, node)."""
        return self.values.reshape(len(self.values), -1)

    def bounds(self) -> tuple[Array, Array]:
        """The least and the greatest value that each cell may hold."""
        lowest, highest = self.at_nodes.min(axis=1), self.at_nodes.max(axis=1)
        # Between its nodes a resolved polynomial strays from them by a few per cent of its range at most.
        margin = self.errors + 0.05 * (highest - lowest)
        return lowest - margin, highest + margin

    def on_grid(self, cell: int | np.ndarray, *shares: Array) -> Array:
        """The polynomial of one cell, or of several, at these shares of the way along each axis."""
        values, rule = self.values[cell], lobatto(self.values.shape[1])
        for at in shares:  # each turn takes the first of the cell's axes, and leaves it last
            values = np.moveaxis(values, -len(shares), -1)
            values = values @ rule.basis(at).T if values.shape[-1] > 1 else values
        return np.asarray(values)

    def zoom(self, cell: int, pick: Pick, digits: float) -> tuple[Array, float]:
        """Closes in on the point that `pick` takes, to so many digits of the cell. Returns its shares and its value."""
        low, high = self.cells.low[cell], self.cells.high[cell]
        steps = np.linspace(0.0, 1.0, _ZOOM_POINTS[len(low)])
        windows, spacing = np.tile(steps, (len(low), 1)), steps[1]
        while True:
            values = self.on_grid(cell, *windows)
            index = np.array(pick(values, list(low[:, None] + (high - low)[:, None] * windows)))
            if spacing <= 10**-digits:
                return windows[np.arange(len(low)), index], float(values[*index])
            ends = np.take_along_axis(
                windows, (index[:, None] + [-_ZOOM_MARGIN, _ZOOM_MARGIN]).clip(0, len(steps) - 1), 1
            )
            windows, spacing = ends[:, :1] + np.diff(ends) * steps, spacing * 2 * _ZOOM_MARGIN * steps[1]


def highest(values: Array, _: Sequence[Array] = ()) -> tuple[int, ...]:
    """For `zoom`."""
    return tuple(map(int, np.unravel_index(values.argmax(), values.shape)))


def affordable_cells(problem: Problem) -> int:
    """For `approximate`. In three dimensions these take a few seconds, and a sharp rim would ask for far more."""
    return 120 if problem.scans else 1500 if problem.patterns else 10**9


def axis_cells(solution: Solution) -> Cells:
    """Each stops just short of its inner edges, so that it reads its own side of a jump."""
    edges, gap = mesh_of(solution)[0], 2 * ROUNDING * solution.problem.depth
    low, high = np.zeros((2, len(edges) - 1, 2))
    low[1:, DEPTH], high[:, DEPTH] = edges[1:-1] + gap, edges[1:]
    high[:-1, DEPTH] -= gap
    return Cells(low, high)


def all_radii(solution: Solution, cells: Cells, margin: float = np.inf) -> Cells:
    """Cells on the axis, taken out as far as a beam's heat reaches, or this far beyond a pattern if that is less."""
    if solution.problem.patterns:
        return cells.across(*rectangles(solution.problem, margin))
    radii = mesh_of(solution)[1]
    return cells if radii is None else cells.across(radii[:-1], radii[1:])


def approximate(
    figure: Figure, cells: Cells, matters: Matters, absolute: float, relative: float = 0.0, most: int = 10**9
) -> Piecewise:
    """The figure on every cell. On those that matter its error is within `absolute`, plus `relative` x its range.

    That is unless halving would make over `most` new cells in all, and then the roughest come first.
    """
    count, rule = cells.dimensions, _RULES[cells.dimensions]
    found = Piecewise.of(figure, cells, _FIRST_RULES.get(count, rule))
    precision = absolute + relative * float(np.ptp(found.values))
    if count > 1:  # the first rule's last coefficients stand for several that it lacks, so they count double
        found = Piecewise(cells, found.on_grid(np.arange(len(cells)), *[rule.nodes] * count), 2 * found.tails)
    for halvings in range(count == 1, _MOST_HALVINGS[count] + 1):
        known = float((found.at_nodes.max(axis=1) - found.errors).max())
        rough = matters(*found.bounds(), known) & (found.errors > precision)
        if not rough.any() or (halvings and rough.sum() > _MOST_CELLS):
            break
        along = found.tails > np.maximum(precision / count, found.tails.max(axis=1, keepdims=True) / 8)
        if halvings:
            order = np.argsort(-found.errors * rough, kind="stable")
            rough[order[np.cumsum(2 ** along.sum(axis=1)[order]) > most]] = False
            if not rough.any():
                break
        finer = Piecewise.of(figure, found.cells[rough].halved(along[rough] & bool(halvings)), rule)
        kept, most = found.cells[~rough], most - len(finer.cells) * bool(halvings)
        found = Piecewise(
            Cells(np.concatenate([kept.low, finer.cells.low]), np.concatenate([kept.high, finer.cells.high])),
            np.concatenate([found.values[~rough], finer.values]),
            np.concatenate([found.tails[~rough], finer.tails]),
        )
    return found


def mesh_of(solution: Solution) -> tuple[Array, Array | None]:
    if own := solution.mesh():
        return own
    mesh = first_mesh(solution.problem)
    return mesh.depth.edges, mesh.radius.edges if mesh.radius else None
