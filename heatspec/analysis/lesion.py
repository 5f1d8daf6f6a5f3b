"""The region in which the damage reaches 1: its top, depth, radius and volume."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from heatspec.analysis.cells import (
    DEPTH,
    RADIUS,
    Cells,
    Figure,
    Pick,
    Piecewise,
    affordable_cells,
    all_radii,
    approximate,
    as_points,
    axis_cells,
    highest,
)
from heatspec.analysis.hottest import hot_margin
from heatspec.analysis.measures import graded_log_damage, takes_damage
from heatspec.analysis.surface import extent_of, places_around, places_within
from heatspec.analysis.timeline import Timeline, damage_jumps, history, time_tolerance
from heatspec.analysis.volume import volume_of
from heatspec.discrete.rules import lobatto
from heatspec.model.arrays import ROUNDING, Array, snapped
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution

# Of the logarithm of the damage, in tolerances of the solve. Near an edge a kelvin is about 0.7 of that logarithm, and
# the change of temperature is 20 K or more; the last coefficients overstate a polynomial's error several times.
_PRECISION = 50.0
# In three dimensions the search is far rougher, for speed, and the lesion's errors say so.
_PATTERN_TOLERANCE, _PATTERN_PRECISION = 1e-3, 0.3
_TO_RULE_OUT = 1e-2  # the tolerance in time, which moves that logarithm by under 1
_NEAR_INJURY = 3.0  # of that logarithm, about 4 K: by so much a place between those that are tried may be worse
_ACROSS = np.linspace(0.0, 1.0, 129)


@dataclass(frozen=True, eq=False)
class Edge:
    """The point of the lesion that lies furthest in one direction."""

    place: Array  # its coordinates
    slope: float  # of the damage's logarithm in that direction; infinite where an interface or an end cuts the lesion
    doubt: float = 0.0  # of that logarithm, where the search follows it too roughly to rule out a point further on


@dataclass(frozen=True, eq=False)
class Lesion:
    top: Edge
    bottom: Edge
    side: Edge | None  # None without a beam, and where the tissue is injured beyond the beam's reach too
    volume: float | None
    volume_error: float  # of its quadrature
    at_least: bool  # it reaches the deep end, or a layer that takes no damage
    ends: tuple[Edge, ...] = ()  # under a pattern: at its least and greatest y, and then z

    @property
    def free_edges(self) -> list[Edge]:
        """Those at which the damage is just 1."""
        return [edge for edge in (self.top, self.bottom, self.side, *self.ends) if edge and edge.slope < math.inf]


def find_lesion(solution: Solution) -> Lesion | None:
    problem, timeline = solution.problem, Timeline(solution)
    tolerance = max(time_tolerance(solution), _PATTERN_TOLERANCE if problem.patterns else 0.0)
    read = partial(timeline.figure, solution, partial(graded_log_damage, problem))
    if not len(cells := _cells_at_risk(solution, read(max(10 * tolerance, _TO_RULE_OUT)))):
        return None
    precision = min(max(_PRECISION * tolerance, 1e-6), 1e-2)
    if problem.patterns:  # a few cells that stay can afford more
        precision = _PATTERN_PRECISION * (1 if problem.scans else min(max(len(cells) / 500, 0.1), 1))
    damage = approximate(
        read(10 * tolerance),
        cells,
        lambda low, high, known: (low < 0) & (high >= 0),
        precision,
        most=affordable_cells(problem),
    )
    top, bottom = _furthest(damage, DEPTH, -1), _furthest(damage, DEPTH, 1)
    if top is None or bottom is None:
        return None
    side = _furthest(damage, RADIUS, 1) if problem.has_beam else None
    if side and math.isinf(side.slope) and side.place[RADIUS] >= cells.high[:, RADIUS].max():
        side = None
    ends: list[Edge | None] = []
    if side and problem.patterns:
        side, ends = (
            _outermost(damage),
            [_furthest(damage, axis, direction) for axis in (1, 2) for direction in (-1, 1)],
        )
    elif timeline.is_sampled and damage_jumps(problem):
        top, bottom = _with_true_slope(solution, top, DEPTH), _with_true_slope(solution, bottom, DEPTH)
        side = side and _with_true_slope(solution, side, RADIUS)
    volume, error = volume_of(damage) if side else (None, 0.0)
    return Lesion(top, bottom, side, volume, error, _is_cut_short(damage, problem), tuple(filter(None, ends)))


def extent(problem: Problem, edge: Edge, axis: int) -> float:
    """An edge's depth or radius. The cells stop just short of an interface, and the lesion does not."""
    if axis == RADIUS:
        return math.hypot(*edge.place[RADIUS:])
    return float(snapped(edge.place[:1], problem.edges, 3 * ROUNDING * problem.depth)[0])


def log_damage_at(solution: Solution, places: Array) -> Array:
    """At rows of coordinates."""
    return graded_log_damage(solution.problem, history([solution], *as_points(places)), places[:, DEPTH])


def _cells_at_risk(solution: Solution, figure: Figure) -> Cells:
    problem, cells = solution.problem, axis_cells(solution)
    cells = cells[takes_damage(problem, cells.high[:, DEPTH])]
    if not len(cells):
        return cells
    if problem.patterns and (width := hot_margin(problem)) < math.inf:
        return _around_pattern(solution, figure, cells, width)
    if not (problem.has_beam and problem.is_hottest_on_axis):
        return all_radii(solution, cells)
    cells = cells[Piecewise.of(figure, cells, lobatto(11)).bounds()[1] >= -_NEAR_INJURY / 3]
    if not len(rings := all_radii(solution, cells)):
        return rings
    # The damage falls outwards, so a ring is at risk only if its inner side is.
    inner = Cells(rings.low, np.column_stack([rings.high[:, DEPTH], rings.low[:, RADIUS]]))
    return rings[Piecewise.of(figure, inner, lobatto(4)).bounds()[1] >= -_NEAR_INJURY]


def _around_pattern(solution: Solution, figure: Figure, cells: Cells, width: float) -> Cells:
    """The depths at which the pattern's own area may be injured, taken out until the injury has ended all round."""
    problem, margin = solution.problem, width
    cells = cells[_may_be_injured(figure, cells, places_within(problem, width))]
    while len(cells) and not np.array_equal(extent_of(problem, margin), extent_of(problem, np.inf)):
        if not _may_be_injured(figure, cells, places_around(problem, margin)).any():
            break
        margin *= 2
    return all_radii(solution, cells, margin)


def _may_be_injured(figure: Figure, cells: Cells, places: np.ndarray) -> np.ndarray:
    """For each cell on the axis: whether its depths come near an injury below any of these places."""

    def worst(x: Array, _: Array) -> Array:
        return np.asarray(figure(np.repeat(x, len(places)), np.tile(places, len(x))).reshape(len(x), -1).max(axis=1))

    return np.asarray(Piecewise.of(worst, cells, lobatto(4)).bounds()[1] >= -_NEAR_INJURY)


def _furthest(damage: Piecewise, axis: int, direction: int) -> Edge | None:
    """The injured point that lies furthest along an axis, or with a direction of -1 least far."""

    def last_injured(values: Array, _: Sequence[Array]) -> tuple[int, ...]:
        planes = np.moveaxis(values, axis, 0)
        if not len(injured := np.flatnonzero(planes.reshape(len(planes), -1).max(axis=1) >= 0)):
            return highest(values)  # a small island may yet lie between the points
        across = highest(planes[plane := int(injured[-1 if direction > 0 else 0])])
        return *across[:axis], plane, *across[axis:]

    cells = damage.cells
    limits, way = direction * (cells.high if direction > 0 else cells.low)[:, axis], np.eye(cells.low.shape[1])[axis]
    return _best_edge(damage, limits, last_injured, lambda place: direction * way)


def _outermost(damage: Piecewise) -> Edge | None:
    """Under a pattern: the injured point that lies furthest from y = z = 0."""

    def last_injured(values: Array, grid: Sequence[Array]) -> tuple[int, ...]:
        worst, spacing = values.max(axis=0), max(grid[1][1] - grid[1][0], grid[2][1] - grid[2][0])
        if worst.max() < 0:
            return highest(values)
        # An injured point near the edge tells how much further that is, which ranks points that are as far out.
        beyond = np.minimum(worst / (np.hypot(*np.gradient(worst, *grid[1:])) + 1e-300), spacing)
        y, z = highest(np.where(worst >= 0, np.hypot(grid[1][:, None], grid[2]) + beyond, -np.inf))
        return int(values[:, y, z].argmax()), y, z

    limits = np.hypot(*np.maximum(np.abs(damage.cells.low), np.abs(damage.cells.high))[:, 1:].T)
    return _best_edge(damage, limits, last_injured, lambda place: np.append(0.0, place[1:]) / np.hypot(*place[1:]))


def _best_edge(damage: Piecewise, limits: Array, pick: Pick, outwards: Callable[[Array], Array]) -> Edge | None:
    """`limits` say how far each cell reaches, in the direction that `outwards` gives at a place."""
    cells, best, reach = damage.cells, None, -math.inf
    candidates, is_rough = np.flatnonzero(damage.bounds()[1] >= 0), cells.dimensions == 3
    for cell in candidates[np.argsort(-limits[candidates], kind="stable")]:
        if limits[cell] <= reach:
            break
        shares, value = damage.zoom(cell, pick, 3.5 if is_rough else 7)
        place = cells.place(cell, shares)
        if value >= 0 and place @ (way := outwards(place)) > reach:
            is_cut = (shares == (way > 0))[way != 0].all() and not (is_rough and _goes_on(cells, place, way))
            slope = math.inf if is_cut else _slope(damage, cell, shares, way)
            best, reach = Edge(place, slope, is_rough * float(damage.errors[cell])), float(place @ way)
    return best


def _goes_on(cells: Cells, place: Array, way: Array) -> bool:
    """Whether another cell lies beside a place, whose rough polynomial may merely disagree with this one's."""
    beyond = place + 1e-6 * way * (cells.high - cells.low).min(axis=0)
    return not way[DEPTH] and bool(((cells.low <= beyond) & (beyond <= cells.high)).all(axis=1).any())


def _slope(damage: Piecewise, cell: int, shares: Array, way: Array) -> float:
    sizes = (damage.cells.high - damage.cells.low)[cell]
    length = 1e-5 * sizes[way != 0].min()
    step = length * way / np.where(way != 0, sizes, 1.0)
    values = damage.on_grid(cell, *np.column_stack([shares - step, shares + step])).ravel()
    return float(abs(values[-1] - values[0]) / (2 * length))


def _with_true_slope(solution: Solution, edge: Edge, axis: int) -> Edge:
    """The search samples a long train too coarsely for a jump in the rate, which puts small steps into its figure.

    An edge on such a step would seem sharper, and so more certain, than it is.
    """
    if math.isinf(edge.slope) or not (step := 1e-4 * edge.place[axis]):
        return edge
    here, beside = log_damage_at(solution, edge.place - np.outer([0, step], np.eye(2)[axis]))
    return Edge(edge.place, min(edge.slope, float(abs(beside - here) / step)))


def _is_cut_short(damage: Piecewise, problem: Problem) -> bool:
    gap = 5 * ROUNDING * problem.depth
    for side, beyond in ((0, damage.cells.low[:, DEPTH] - gap), (-1, damage.cells.high[:, DEPTH] + gap)):
        is_open = ~takes_damage(problem, beyond) | (beyond > problem.depth)
        for cell in np.flatnonzero(is_open & (beyond > 0)).tolist():
            if damage.on_grid(cell, _ACROSS[[side]], *[_ACROSS] * (damage.values.ndim - 2)).max() >= 0:
                return True
    return False
