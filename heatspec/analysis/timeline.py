"""Covers a run with the panels of a History. A long pulse train is sampled, not walked pulse by pulse."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from heatspec.analysis.crowds import CROWDED, Crowd
from heatspec.analysis.history import History, Panels, graded_panels, joined, resolve
from heatspec.analysis.measures import CEM43_KINK
from heatspec.analysis.trains import WALKED, Sampled, SampledTrain
from heatspec.analysis.warming import last_cycle_start
from heatspec.model.arrays import EMPTY, Array, between, distinct
from heatspec.model.clocks import Clock, stretches, walked
from heatspec.model.problem import Problem
from heatspec.model.solution import Sampler, Solution
from heatspec.model.symmetry import folded

_CYCLES_OF_LONG_TRAIN = 35  # about so many are sampled, or stand for it
_PANELS_AT_ONCE = 150_000  # over all points, which keeps a History under 25 MB once its panels are split
# At up to so many points, a long train is sampled closely wherever one of them passes a jump in the rate of damage.
# The cost grows as their square. A search has blocks of 0.6 % of the train, and what it finds is read closely.
FEW_POINTS, _AT_MANY_POINTS = 4, 0.02
_PASSING = 6.0  # how far a scan moves in one panel, in widths of its beam or in distances from it
_PANELS_OF_PASSING, _MOST_PASSED = 5, 200
_FRONT_SPAN = 0.1  # of the shortest time. The first blocks are then three diffusion lengths wide, and resolve a front.


@dataclass(frozen=True)
class _Cover:
    panels: Panels
    long_trains: tuple[tuple["_Cover", tuple[float, float, int]], ...] = ()  # the first cycle; start, period and count
    crowds: tuple[Crowd, ...] = ()

    @classmethod
    def between(cls, marks: Array, clocks: Sequence[Clock], solution: Solution | None = None) -> "_Cover":
        """The solution is given for a whole run, and not for one cycle of it."""
        plain, trains, crowds = [], [], []
        for start, period, count, edges in stretches(clocks, marks, WALKED):
            if edges is None:
                trains.append((cls.between(np.array([start, start + period]), clocks), (start, period, count)))
            elif solution and len(edges) > CROWDED and not solution.problem.scans:
                first, groups, last = Crowd.grouped(edges)
                plain += [first, last]
                crowds.append(Crowd.of(solution, groups))
            else:
                plain.append(edges)
        # With few switches, a spare panel costs less than another round of splitting.
        fewest = 3 if solution and sum(map(len, plain)) <= 17 and not trains else 1
        return cls(_panels_of(plain, fewest), tuple(trains), tuple(crowds))

    def size(self, tolerance: float) -> int:
        """Roughly, in panels."""
        of_trains = _CYCLES_OF_LONG_TRAIN * sum(first.size(tolerance) for first, _ in self.long_trains)
        return len(self.panels[0]) + of_trains + sum(crowd.size(tolerance) for crowd in self.crowds)

    def near(self, problem: Problem, places: np.ndarray) -> "_Cover":
        """With the panels in which a scan passes these places halved, until none can hide its passing."""
        (origin, low, high), done = self.panels, list[Array]()
        while len(origin):
            is_long = np.zeros(len(origin), dtype=bool)
            for pattern, beam in problem.scans:
                moved, nearest, _ = pattern.approach(places, origin + low**2, origin + high**2)
                is_long |= moved > _PASSING * np.maximum(nearest.min(axis=(0, 1)) - beam.crest, beam.radius)
            done.append(np.array([origin, low, high])[:, ~is_long])
            origin, low, high = origin[is_long], low[is_long], high[is_long]
            middle = np.sqrt((low**2 + high**2) / 2)
            origin, low, high = np.tile(origin, 2), np.append(low, middle), np.append(middle, high)
        origin, low, high = np.hstack(done)
        trains = tuple((first.near(problem, places), cycles) for first, cycles in self.long_trains)
        return _Cover((origin, low, high), trains)

    def follow(self, tolerance: float, sample: Sampler, initial: Array, is_search: bool = False) -> Sampled:
        trains = (
            SampledTrain.of(
                sample, partial(first.follow, tolerance, is_search=is_search), cycles, initial, tolerance, is_search
            )
            for first, cycles in self.long_trains
        )
        crowded = (crowd.follow(sample, initial, tolerance, is_search) for crowd in self.crowds)
        return Sampled(joined([resolve(sample, self.panels, initial, tolerance), *crowded]), tuple(trains))


def _panels_of(edges: list[Array], fewest: int) -> Panels:
    starts, lengths = np.concatenate([each[:-1] for each in edges]), np.concatenate(list(map(np.diff, edges)))
    return graded_panels(starts, lengths, fewest)


def _distinct_points(x: Array, r: Array) -> tuple[Array, Array, np.ndarray]:
    """And which of them each point is. Neighbouring cells share their faces, and mirror images their temperatures."""
    if not r.any():
        return x, r, np.arange(len(x))
    (depths, row), (radii, column) = np.unique(x, return_inverse=True), np.unique(r, return_inverse=True)
    pairs, point = np.unique(row * len(radii) + column, return_inverse=True)
    return depths[pairs // len(radii)], radii[pairs % len(radii)], point


class Timeline:
    """The panels that cover a solution's run, or the part up to a time; `for_peaks`, those that may hold a peak."""

    def __init__(self, solution: Solution, until: float | None = None, for_peaks: bool = False) -> None:
        self._problem = problem = solution.problem
        self._for_peaks = for_peaks
        self._is_search = False  # which reads less closely, to find places that are then read again
        self._narrowing: Callable[[Timeline], Timeline] = lambda whole: whole  # that made this one
        self._end = end = problem.end if until is None else until
        # A network or an estimate has no tolerance of its own, and need not warm as the equation does.
        start = last_cycle_start(problem, end) if for_peaks and solution.diagnostics.tolerance else 0.0
        steps = solution.pieces()
        # Steps that are fewer than the pulses are those of a part that feels only their mean.
        pulses = sum(each.pulses_before(problem.end) for each in problem.schedules)
        if steps is not None and len(steps) >= pulses and (len(problem.cuts) <= CROWDED or problem.vaporises):
            self._cover = _Cover(self._on_steps(steps[np.searchsorted(steps[1:], start) :]))
        else:
            marks = distinct(between(np.append(problem.cuts, EMPTY if steps is None else steps), start, end), 0.0)
            self._cover = _Cover.between(np.concatenate([[start], marks, [end]]), problem.clocks, solution)
        if for_peaks:
            self._cover = replace(self._cover, panels=self._past_fronts(self._cover.panels))

    @property
    def walked_panels(self) -> int:
        """Those outside long trains."""
        return len(self._cover.panels[0])

    @property
    def is_sampled(self) -> bool:
        return bool(self._cover.long_trains)

    def history(self, solutions: Sequence[Solution], x: Array, r: Array, tolerance: float | None = None) -> History:
        """At the points (x[i], r[i]) of each solution in turn. The solutions share their switches."""
        tolerance = tolerance or time_tolerance(solutions[0])
        sampled = self.sampled(solutions, x, r, tolerance)
        if len(x) <= FEW_POINTS and not self._is_search:
            return sampled.graded_at(sorted({*damage_jumps(self._problem), CEM43_KINK}), tolerance).history()
        return sampled.graded_at(damage_jumps(self._problem, tolerance / _AT_MANY_POINTS), _AT_MANY_POINTS).history()

    def sampled(self, solutions: Sequence[Solution], x: Array, r: Array, tolerance: float) -> Sampled:
        """That history, with its long trains apart."""
        samplers = [solution.within(tolerance).point_sampler(x, r) for solution in solutions]
        sample: Sampler = samplers[0] if len(samplers) == 1 else lambda t: np.hstack([each(t) for each in samplers])
        cover = self._cover.near(self._problem, np.unique(r)) if self._problem.scans else self._cover
        return cover.follow(
            tolerance, sample, np.tile(self._problem.initial_temperature(x), len(solutions)), self._is_search
        )

    def figure(
        self, solution: Solution, measure: Callable[[History, Array], Array], tolerance: float
    ) -> Callable[[Array, Array], Array]:
        """A function of points that measures their histories, a few at a time. `measure` also gets their depths."""
        if (simpler := solution.within(tolerance)).problem is not solution.problem:
            return self._narrowing(Timeline(simpler, self._end, self._for_peaks)).figure(simpler, measure, tolerance)
        scans = self._problem.scans
        size = self._cover.size(tolerance)  # a scan's passing divides panels, unless they are short already
        count = max(2, _PANELS_AT_ONCE // (size + min(size, _MOST_PASSED) * _PANELS_OF_PASSING * bool(scans)))
        searching = copy(self)
        searching._is_search = True

        def figure(x: Array, r: Array) -> Array:
            x, r, point = _distinct_points(x, folded(self._problem, r))
            groups = scans[0][0].neighbourhoods(r, scans[0][1].radius) if scans else [np.arange(len(x))]
            parts = [at for group in groups for at in np.array_split(group, 1 + len(group) // count)]
            found = np.concatenate(
                [measure(searching.history([solution], x[at], r[at], tolerance), x[at]) for at in parts]
            )
            return np.asarray(found[np.argsort(np.concatenate(parts))[point]])

        return figure

    def during(self, starts: Array, stops: Array) -> "Timeline":
        """These spans of time, which may overlap, switch by switch."""
        order = np.argsort(starts)
        starts, stops = starts[order], np.maximum.accumulate(stops[order])
        firsts = np.flatnonzero(np.append(True, starts[1:] > stops[:-1] * (1 + 1e-12)))
        spans, problem = zip(starts[firsts], stops[np.append(firsts[1:], 0) - 1], strict=True), self._problem
        edges = [walked(problem.clocks, np.concatenate([[a], between(problem.cuts, a, b), [b]])) for a, b in spans]
        narrowed = copy(self)
        narrowed._cover, narrowed._narrowing = _Cover(_panels_of(edges, 1)), lambda whole: whole.during(starts, stops)
        return narrowed

    def only(self, panels: Panels) -> "Timeline":
        """Some panels of its histories."""
        narrowed = copy(self)
        narrowed._cover = self._cover if self._cover.crowds else _Cover(panels)  # a crowd's are not read point by point
        return narrowed

    def _past_fronts(self, panels: Panels) -> Panels:
        """Without the first moments of the run, and those after each jump of a boundary.

        A front that is still thinner than the mesh makes it overshoot, which a search would take for a peak. No true
        peak is lost within the tissue: in so short a time only the sources can raise it, and they go on doing so.
        """
        problem, (origin, low, high) = self._problem, panels
        fronts = np.concatenate([[0.0], problem.boundary_jumps])
        since = origin - fronts[np.searchsorted(fronts, origin, side="right") - 1]
        low = np.maximum(low, np.sqrt(np.maximum(_FRONT_SPAN * min(problem.shortest_time, self._end) - since, 0.0)))
        return origin[low < high], low[low < high], high[low < high]

    def _on_steps(self, steps: Array) -> Panels:
        steps, switches = np.append(steps[steps < self._end], self._end), np.append(0.0, self._problem.switches())
        origin = switches[np.searchsorted(switches[1:], (steps[1:] + steps[:-1]) / 2)]
        return origin, np.sqrt(np.maximum(steps[:-1] - origin, 0.0)), np.sqrt(steps[1:] - origin)


def history(solutions: Sequence[Solution], x: Array, r: Array) -> History:
    """Over the whole run."""
    return Timeline(solutions[0]).history(solutions, x, r)


def damage_jumps(problem: Problem, least: float = 0.0) -> list[float]:
    """The temperatures at which any layer's rate of damage jumps, by enough to give this damage in the run."""
    laws = {layer.damage for layer in problem.layers if layer.damage}
    sides = np.array([-1e-7, 1e-7])
    return sorted(
        {at for law in laws for at in law.jumps if not least or np.ptp(law(at + sides)) * problem.end > least}
    )


def time_tolerance(solution: Solution) -> float:
    """How closely to follow a solution: as closely as it was solved, or for a network to a tenth of its tolerance."""
    return solution.diagnostics.tolerance or solution.problem.pinn.tolerance / 10
