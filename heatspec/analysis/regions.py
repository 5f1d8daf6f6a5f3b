"""The figures of a region: its peak, T90 and T50, and the thermal dose of T90.

T90 at a time is the temperature that 90 % of the volume exceeds. The figure is its highest value over the run.
"""

import math
from dataclasses import dataclass

import numpy as np

from heatspec.analysis.cells import Figure, affordable_cells, as_points
from heatspec.analysis.greatest import find_greatest
from heatspec.analysis.history import RULE, History
from heatspec.analysis.hottest import peaks_at
from heatspec.analysis.lattice import Extent, Lattice
from heatspec.analysis.measures import cem43_rate, from_log, log_dose, peaks
from heatspec.analysis.score import DOSE_GROWTH, NO_CHANGE
from heatspec.analysis.timeline import Timeline, time_tolerance
from heatspec.model.arrays import Array
from heatspec.model.solution import Solution

COVERED = np.array([0.9, 0.5])  # the shares of the volume behind T90 and T50
# By the number of axes: the cells along each at first, and the error to aim for, relative to the change.
# The error falls as the square of a cell's size, and these take a few halvings.
_FIRST_CELLS, _AIM = {1: 64, 2: 16, 3: 8}, {1: 2e-5, 2: 5e-4, 3: 2e-3}
_FEW = 12  # places along the surface
_MOST_VALUES = 10_000_000  # of one lattice over all times, which take about a second to sort
_VALUES_AT_ONCE = 200_000
_ZOOMS = 3  # in time around a peak, which may be a kink; each narrows the span fourfold


def exceeded(temperatures: Array, shares: Array) -> Array:
    """T90 and T50, shaped (2, time), from temperatures at the corners of cells that hold these shares of the volume.

    The temperatures in a cell are taken as evenly spread, with the mean and the variance of a plane through it.
    """
    means, rises = temperatures, list[Array]()
    for axis in range(1, temperatures.ndim):
        rises = [*(_middles(each, axis) for each in rises), np.diff(means, axis=axis)]
        means = _middles(means, axis)
    means = means.reshape(len(means), -1)
    # A cell without a spread would have an infinite density, and the sum of densities would lose all its digits.
    least = NO_CHANGE / 100 + 1e-7 * np.ptp(means, axis=1, keepdims=True)
    widths = np.maximum(np.sqrt(sum(each**2 for each in rises)).reshape(means.shape), least)
    ends, density = np.hstack([means - widths / 2, means + widths / 2]), shares.ravel() / widths
    order = np.argsort(ends, axis=1)
    ends, steps = (np.take_along_axis(each, order, axis=1) for each in (ends, np.hstack([density, -density])))
    density = np.cumsum(steps, axis=1)[:, :-1]
    below = np.cumsum(density * np.diff(ends, axis=1), axis=1)  # the share that is cooler than each next end
    rows, cooler = np.arange(len(ends)), (1 - COVERED)[:, None] * below[:, -1]
    span = (below < cooler[:, :, None]).sum(axis=2)
    return np.asarray(ends[rows, span + 1] - (below[rows, span] - cooler) / density[rows, span])


def _middles(values: Array, axis: int) -> Array:
    along = np.moveaxis(values, axis, 0)
    return np.moveaxis((along[1:] + along[:-1]) / 2, 0, axis)


@dataclass(frozen=True, eq=False)
class _Coverage:
    """T90 and T50 of a solution on one lattice."""

    solution: Solution
    lattice: Lattice
    course: History  # with those two for its points

    @classmethod
    def on(cls, solution: Solution, lattice: Lattice, panels: History) -> "_Coverage":
        times = panels.times * (1 - 1e-15)  # before the next switch, where a fixed boundary may jump
        found = _at_times(solution, lattice, np.append(0.0, times))
        return cls(solution, lattice, panels.with_values(found[:, 1:].reshape(2, *times.shape), found[:, 0]))

    @property
    def log_cem43(self) -> float:
        return float(log_dose(self.course, cem43_rate)[0])

    def distance(self, other: "_Coverage") -> Array:
        """In K: of the higher parts of T90 and T50, and of T90 where its dose accrues."""
        own, misses = self.course.values, np.abs(self.course.values - other.course.values)
        highest = own.max(axis=(1, 2), keepdims=True)
        near = own + misses >= highest - 0.02 * (highest - own.min(axis=(1, 2), keepdims=True))
        return np.array([misses[near].max(), (self._accrual * misses[0]).sum()])

    @property
    def roughness(self) -> float:
        """In K, where the dose accrues. T90 has a kink in time wherever another part of the region becomes coolest."""
        return float(self._accrual.sum(axis=1) @ RULE.roughness(self.course.values[0]))

    @property
    def _accrual(self) -> Array:
        """The share of the dose that each time has."""
        course = self.course
        rates = cem43_rate(course.values[0], np.zeros(1, dtype=int))
        parts = np.exp(rates - rates.max()) * course.roots * RULE.weights
        parts *= (course.count * (course.high - course.low))[:, None]
        return np.asarray(parts / parts.sum())

    def highest(self) -> tuple[Array, float]:
        """Of T90 and T50 over time, and how much more there may be between the times that were read."""
        times, order = np.unique(np.append(0.0, self.course.times * (1 - 1e-15)), return_index=True)
        values = np.column_stack([self.course.initial, self.course.values.reshape(2, -1)])[:, order]
        both, spans = np.arange(2), np.tile(times, (2, 1))
        for _ in range(_ZOOMS):
            best = values.argmax(axis=1)
            before, after = (spans[both, np.clip(best + step, 0, spans.shape[1] - 1)] for step in (-1, 1))
            at = spans[both, best]
            spans = np.vstack([np.linspace(before, at, 4, endpoint=False), np.linspace(at, after, 5)]).T
            values = _at_times(self.solution, self.lattice, spans.ravel()).reshape(2, 2, -1)[both, both]
        # Beside a kink, a peak is no higher than the line through the two points on the gentler side.
        padded, best = np.pad(values, ((0, 0), (1, 1)), mode="edge"), values.argmax(axis=1) + 1
        drops = padded[both, best] - np.maximum(padded[both, best - 1], padded[both, best + 1])
        return values.max(axis=1), float(drops.max())


def _at_times(solution: Solution, lattice: Lattice, t: Array) -> Array:
    return np.hstack([exceeded(part, lattice.shares) for part in lattice.temperatures(solution, t, _VALUES_AT_ONCE)])


def region_figures(solution: Solution, other: Solution | None, extent: Extent) -> dict[str, float]:
    """With their errors, which include the distance from the other solution."""
    problem = solution.problem
    axes = 1 + problem.has_beam + (not extent.is_symmetric(problem))
    aim = max(_AIM[axes], time_tolerance(solution))
    tolerance = aim / 4 if problem.scans else time_tolerance(solution)  # a scan is slow to sample closely
    # The panels of time come from a few of its points. Those of a scan are many as it is.
    few = Lattice.over(solution, extent, 2)
    x, r = np.meshgrid(np.linspace(extent.top, extent.bottom, 5), few.places.ravel()[:: 1 + few.places.size // _FEW])
    panels = Timeline(solution).history([solution], x.ravel(), r.ravel(), 10 * aim if problem.scans else aim / 10)
    change = max(float(np.abs(panels.values - panels.initial[:, None, None]).max()), NO_CHANGE)

    def coverage(of: Solution, halvings: int) -> _Coverage:
        return _Coverage.on(of.within(tolerance), Lattice.over(solution, extent, _FIRST_CELLS[axes], halvings), panels)

    fine, halvings = coverage(solution, 0), 0
    of_solver = fine.distance(coverage(other, 0)) if other else np.zeros(2)
    while True:
        halvings += 1
        coarse, fine = fine, coverage(solution, halvings)
        of_lattice, shape = fine.distance(coarse), fine.lattice.shape
        if of_lattice.max() <= aim * change or math.prod(shape) * 2 ** len(shape) * panels.times.size > _MOST_VALUES:
            break
    (t90, t50), of_time = fine.highest()
    peak, of_peak = _peak(solution, other, extent)
    errors = of_solver + of_lattice + [of_time, fine.roughness] + (tolerance + problem.source_error) * change
    dose = from_log(np.array(fine.log_cem43)).item()
    return {
        "peak_degC": peak,
        "t90_degC": float(t90),
        "t50_degC": float(t50),
        "cem43_t90_min": dose,
        "error_K": max(float(errors[0]), of_peak + (tolerance + problem.source_error) * change),
        "cem43_t90_error_min": dose * math.expm1(min(2 * DOSE_GROWTH * errors[1], 1.0)),  # twice as steep below 43 degC
    }


def _peak(solution: Solution, other: Solution | None, extent: Extent) -> tuple[float, float]:
    """And the other solution's distance from it."""
    timeline, tolerance = Timeline(solution, for_peaks=True), min(100 * time_tolerance(solution), 1e-3)

    def figure(tolerance: float) -> Figure:
        anywhere = timeline.figure(solution, lambda course, _: peaks(course)[0], tolerance)
        return lambda x, r: anywhere(x, extent.nearest(r))

    blocks = extent.blocks(solution, on_axis=solution.problem.is_hottest_on_axis and not extent.centre)
    places, doubt = find_greatest(figure, tolerance, blocks, NO_CHANGE, tolerance, affordable_cells(solution.problem))
    x, r = as_points(places)
    r = extent.nearest(r)
    own, *others = (
        float(peaks_at(each, timeline.history([each], x, r), x, r)[0].max()) for each in (solution, other) if each
    )
    return own, doubt + max((abs(own - each) for each in others), default=0.0)
