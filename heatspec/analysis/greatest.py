"""Where a figure over cells is greatest."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from heatspec.analysis.cells import DEPTH, Cells, Figure, Piecewise, approximate, as_points, as_rows, highest
from heatspec.analysis.score import NO_CHANGE
from heatspec.discrete.rules import lobatto
from heatspec.model.arrays import Array

_MOST_RIVALS, _MOST_LIKELY = 16, 4
# Three axes are followed only to this share of the figure's range, and the best places are then read closely.
_ROUGHLY, _FIRST_STEP = 0.03, 1e-3
_CLOSE_RULE, _MOST_STEPS = lobatto(5), 10


def find_greatest(
    figure: Callable[[float], Figure],
    tolerance: float,
    cells: Cells,
    absolute: float,
    relative: float,
    most: int,
    likely: Callable[[], np.ndarray] | None = None,
) -> tuple[Array, float]:
    """Rows of coordinates, one of which is where a figure is greatest, and by how much a rough search may miss that.

    The figure is read to a tolerance in time. The next three arguments are those of `approximate`. A rough polynomial
    merges peaks that lie close together, so the search also starts from the best of the `likely` places y + iz.
    """
    if cells.dimensions < 3:
        return greatest(approximate(figure(tolerance), cells, _may_be_greatest, absolute, relative)), 0.0
    found = approximate(figure(_ROUGHLY / 3), cells, _may_be_greatest, absolute, max(relative, _ROUGHLY), most // 2)
    rivals, shares, ceilings = _rivals(found)
    around, spread = found.cells[rivals[:most]], float(np.ptp(found.values))
    climb = _Climb(around, around.low + shares[:most] * (around.high - around.low), (around.high - around.low) / 5)
    climb = climb.step(figure(max(tolerance, _FIRST_STEP)), _FIRST_STEP * spread / 3)
    if likely:
        climb = climb.joined_by(likely(), figure(tolerance), found.cells, _FIRST_STEP * spread)
    for _ in range(_MOST_STEPS):
        if (
            climb := climb.step(figure(tolerance), tolerance * spread / 10)
        ).doubt <= absolute + relative / 300 * spread:
            break
    return climb.places, float(max(climb.doubt, ceilings[most:].max(initial=-np.inf) - climb.top))


def _may_be_greatest(low: Array, high: Array, known: float) -> np.ndarray:
    return high >= known


def greatest(found: Piecewise) -> Array:
    """Rows of coordinates, one of which is where the polynomials are greatest."""
    return np.array(
        [found.cells.place(cell, found.zoom(cell, highest, 4.5)[0]) for cell in _rivals(found)[0][:_MOST_RIVALS]]
    )


def _rivals(found: Piecewise) -> tuple[np.ndarray, Array, Array]:
    """The cells that may hold the greatest value, the likeliest first; roughly where in each, and at most how much."""
    at_nodes, bounds = found.at_nodes.max(axis=1), found.bounds()[1]
    cells = np.argsort(-at_nodes, kind="stable")
    cells = cells[bounds[cells] >= at_nodes.max() - NO_CHANGE]
    shares, rough = map(np.array, zip(*(found.zoom(cell, highest, 1) for cell in cells), strict=True))
    margins = found.errors[cells] + 1e-3 * (bounds - at_nodes)[cells]
    order = np.argsort(-rough, kind="stable")
    best = order[(rough + margins)[order] >= rough.max()]
    return cells[best], shares[best], (rough + margins)[best]


@dataclass(frozen=True, eq=False)
class _Climb:
    """Places that may be the best, each of which keeps to its cell."""

    cells: Cells
    places: Array
    reach: Array
    top: float = -np.inf
    doubt: float = np.inf

    def joined_by(self, lateral: np.ndarray, figure: Figure, cells: Cells, margin: float) -> "_Climb":
        """With those of these places that come within a margin of its own best, at the depth of that."""
        own = figure(*as_points(self.places))
        x = np.full(len(lateral), self.places[own.argmax(), DEPTH])
        best = np.argsort(-(values := figure(x, lateral)), kind="stable")[:_MOST_LIKELY]
        added = as_rows(x, lateral)[best[values[best] > own.max() - margin]]
        place, cell = np.nonzero(((cells.low <= added[:, None]) & (added[:, None] <= cells.high)).all(axis=2))
        added, around = added[place], cells[cell]
        return _Climb(
            Cells(np.vstack([self.cells.low, around.low]), np.vstack([self.cells.high, around.high])),
            np.vstack([self.places, added]),
            np.vstack([self.reach, (around.high - around.low) / 100]),
        )

    def step(self, figure: Figure, noise: float) -> "_Climb":
        """Reads the figure in a small box around each place, moves to the top of that, and drops the beaten."""
        cells, reach = self.cells, self.reach
        boxes = Cells(np.maximum(self.places - reach, cells.low), np.minimum(self.places + reach, cells.high))
        found = Piecewise.of(figure, boxes, _CLOSE_RULE)
        shares, tops = map(np.array, zip(*(found.zoom(box, highest, 3) for box in range(len(boxes))), strict=True))
        goes_on = ((shares == 0) & (boxes.low > cells.low)) | ((shares == 1) & (boxes.high < cells.high))
        # The last two coefficients overstate the error of a box so small many times over.
        ranges = np.ptp(found.at_nodes, axis=1)
        doubts = np.where(goes_on.any(axis=1), 2 * ranges, found.errors**2 / np.maximum(ranges, 1e-300))
        margins = np.maximum(doubts, found.errors) + noise
        kept = tops + margins >= (tops - margins).max()
        places, reach = boxes.low + shares * (boxes.high - boxes.low), np.where(goes_on, 1.5 * reach, reach / 5)
        return _Climb(cells[kept], places[kept], reach[kept], float(tops.max()), float(doubts[kept].max()))
