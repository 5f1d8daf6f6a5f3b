"""A beam that moves, by Duhamel's principle, from the response of one that is switched on and stays.

That response is fitted as a sum of terms a(x, r) (1 - exp(-rate t)). At a fixed place each term then obeys

    du/dt = rate (level(t) a(x, |place - centre(t)|) - u)

whose force is a polynomial on short panels of time. So it has a closed form, and repeated passes are a geometric sum.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from heatspec.discrete.amplitudes import StepFit, decay, geometric_sum, polynomial_response
from heatspec.discrete.rules import gauss
from heatspec.errors import InputError
from heatspec.model.arrays import EMPTY, ROUNDING, Array, between
from heatspec.model.clocks import Stretch, stretches
from heatspec.model.functions import Constant, Expression
from heatspec.model.problem import Problem, Source
from heatspec.model.profiles import Modulated, unmodulated
from heatspec.model.schedule import Schedule
from heatspec.model.solution import Sampler, Solution
from heatspec_backends.patterns.spots import Radii, spot_problem

_MOST_SWITCHES = 10_000  # outside the passes that repeat
_SMALLEST_SINGULAR_VALUE = 1e-2  # of the fit, as a share of the error that is aimed at
_SMALLEST_SHAPE = 0.1  # likewise, of the shapes in depth
# In widths of the beam, over the aim: a panel so short costs a few times the aim where a sharp rim crosses it.
_ACROSS_A_RIM = 250.0
_TOWARDS_A_RIM = 0.4 ** np.arange(1, 7)  # of a block, down to the spacing of its nodes there
_PLACES_AT_A_RIM = 25
_VALUES_AT_ONCE = 1 << 23
_MOST_KEPT = 40  # sets of depths
_MOST_KEPT_TERMS = 50_000  # switches times points


def step_problem(problem: Problem) -> Problem:
    """From one source's scan alone: the beam on the axis and always on, sampled at every scale of time."""
    shortest, spot = problem.shortest_time, spot_problem(problem)
    ages = np.geomspace(shortest, problem.end, 2 + round(3 * math.log10(problem.end / shortest)))
    sources = (replace(each, profile=unmodulated(each.profile)[0], schedule=Schedule()) for each in spot.sources)
    ((pattern, beam),) = problem.scans
    speed = pattern.scan.fastest if pattern.scan else 0.0
    # A rim that moves spreads its heat over alpha / speed, which counts only if that is wide enough to matter.
    spread = max(problem.diffusivities.min() / (speed or 1e-300), _ACROSS_A_RIM * problem.fd.tolerance * beam.radius)
    return replace(spot, sources=tuple(sources), times=np.append(0.0, ages), every_age=True, rim_width=spread)


class ScanResponse:
    def __init__(self, problem: Problem, source: Source, solution: Solution, aim: float) -> None:
        """`solution` is that of `step_problem`."""
        assert source.pattern and source.pattern.scan and source.beam
        self._source, self.solution, self._aim = source, solution, aim
        self.pattern, self.scan, self._width = source.pattern, source.pattern.scan, source.beam.incident.radius
        self._rims = source.beam.incident.rims
        self._end, self._schedule, self._levels = problem.end, source.schedule, unmodulated(source.profile)[1]
        self._digits = max(-math.log10(aim), 2.0)
        self._amplitudes: dict[bytes, tuple[Array, Array]] = {}
        self._at_depth: dict[float, Array] = {}
        self._latest: tuple[tuple[bytes, bytes], _Terms] | None = None

    def simplified(self, share: float, kelvin: float) -> Source:
        """Its source on a path that is off by this share of the beam. Pulses that ripple by less become their mean."""
        source, pulses = self._source, self._schedule
        if (scan := self.scan.thinned(share * self._width)) is not self.scan:
            source = replace(source, pattern=replace(self.pattern, scan=scan))
        if pulses.count > 1 and self.scan.fastest * pulses.period < self._width / 2 and self._ripple < kelvin:
            mean, duty = pulses.averaged()
            source = replace(source, schedule=mean, profile=Modulated(source.profile, Constant(duty)))
        return source

    @cached_property
    def _ripple(self) -> float:
        """At most what one pulse adds."""
        highest = np.abs(self.level(np.linspace(self.scan.start, self.scan.stop, 1000), switched=False)).max()
        return float(highest * np.abs(self.solution.field_sampler(np.array([self._schedule.duration]))).max())

    def point_sampler(self, x: Array, places: np.ndarray) -> Sampler:
        parts, groups = [], self.pattern.neighbourhoods(places, self._width)
        if self._rims and _ACROSS_A_RIM * self._aim < 0.1:  # each place then adds short panels to all of its group
            batch = np.unique(places, return_inverse=True)[1] // _PLACES_AT_A_RIM
            groups = [group[batch[group] == each] for group in groups for each in np.unique(batch[group])]
        switches = sum(len(each.edges) for each in self.stretches if each.edges is not None)
        keep = cache if len(groups) == 1 or switches * len(x) < _MOST_KEPT_TERMS else lambda build: build
        for points in groups:
            (depths, depth), (near, place) = (np.unique(each[points], return_inverse=True) for each in (x, places))
            parts.append((points, place * len(depths) + depth, keep(partial(self._terms, depths, near))))

        def sample(t: Array) -> Array:
            values = np.empty((len(t), len(x)))
            for points, chosen, terms in parts:
                values[:, points] = terms()(t)[:, chosen]
            return values

        return sample

    def _terms(self, depths: Array, places: np.ndarray) -> "_Terms":
        """The latest are kept, since the error, the figures and the samples all read the probes."""
        key = depths.tobytes(), places.tobytes()
        if self._latest is None or self._latest[0] != key:
            self._latest = key, _Terms(self, depths, places)
        return self._latest[1]

    @cached_property
    def radii(self) -> Radii:
        return Radii(self.solution, round(2 * self._digits) + 1)

    @cached_property
    def nodes(self) -> Array:
        """Of a panel. Each one more gains about a digit."""
        return gauss(round(self._digits) + 2).nodes

    @cached_property
    def rates(self) -> Array:
        """With n in a decade, the fit is off by about exp(-2.1 n)."""
        slowest, fastest = 0.1 / self._end, 10 ** (1 + self._digits / 2) / self.solution.problem.times[1]
        return np.geomspace(slowest, fastest, round(1.1 * self._digits * math.log10(fastest / slowest)))

    @cached_property
    def stretches(self) -> list[Stretch]:
        """With their edges. Passes repeat only where the level is constant."""
        clocks, marks = (self._schedule, self.scan), np.array([0.0, self._end])
        for level in self._levels:
            cuts = np.concatenate([[0.0], level.cuts(0.0, self._end), [self._end]])
            # Between two cuts an expression is a polynomial to a few digits, and on a third of that to many.
            parts = 3 if isinstance(level, Expression) else 1
            marks = np.union1d(marks, cuts[:-1, None] + np.diff(cuts)[:, None] * np.arange(parts) / parts)
        found, left = [], _MOST_SWITCHES
        for stretch in stretches(clocks, marks):
            start, period, cycles, edges = stretch
            if edges is None and np.ptp(self.level(start + cycles * period * self.nodes, switched=False)):
                period, cycles = cycles * period, 1
            if edges is None:
                inside = np.concatenate([EMPTY, *(each.switches_within(start, start + period) for each in clocks)])
                edges = np.union1d(between(inside, start, start + period), [start, start + period])
            if (left := left - len(edges)) < 0:
                raise InputError(
                    f"a scan can follow {_MOST_SWITCHES:,} turns and switches, apart from passes that repeat. Give "
                    "fast pulses as their mean power, or make `path_period` a whole number of their periods."
                )
            found.append(Stretch(start, period, cycles, edges))
        return found

    def level(self, t: Array, switched: bool = True) -> Array:
        return math.prod((level(t) for level in self._levels), start=self._schedule.is_on(t) if switched else 0 * t + 1)

    def amplitudes(self, depths: Array) -> tuple[Array, Array]:
        """Those of a few shapes in depth, shaped (radial node, shape, rate), and how much of each a depth has."""
        if (key := depths.tobytes()) not in self._amplitudes:  # a search returns to its depths
            if len(self._amplitudes) > _MOST_KEPT:
                self._amplitudes.clear()
            (_, fit, rank), steps = self._fit, self._steps(depths)
            # The singular vectors of what the response gains from one age to another.
            gains = np.diff(steps[::3, ::2], axis=0, prepend=0.0) * fit.weights[::3, None, None]
            _, sizes, shapes = np.linalg.svd(
                np.linalg.qr(gains.reshape(-1, len(depths)), mode="r"), full_matrices=False
            )
            shapes = shapes[: max(1, np.count_nonzero(sizes > _SMALLEST_SHAPE * self._aim * sizes[0]))]
            self._amplitudes[key] = np.moveaxis(fit.amplitudes(steps @ shapes.T, rank), 0, -1).copy(), shapes
        return self._amplitudes[key]

    def _steps(self, depths: Array) -> Array:
        """The step response, shaped (age, radial node, depth)."""
        if len(self._at_depth) > 10 * _MOST_KEPT:
            self._at_depth.clear()
        if new := [depth for depth in depths.tolist() if depth not in self._at_depth]:
            found = self.solution.sampler(np.array(new), self.radii.nodes)(self._fit[0])
            self._at_depth.update(zip(new, found.swapaxes(0, 1), strict=True))
        return np.array([self._at_depth[depth] for depth in depths.tolist()]).transpose(1, 2, 0)

    def panels(self, edges: Array, places: np.ndarray) -> Array:
        """Halves those in which the beam moves by more than the rings that these places pass through."""
        rings, widths = self._rings, np.diff(self._rings)
        start, stop, found = edges[:-1], edges[1:], [edges]
        while len(start):
            moved, nearest, furthest = self.pattern.approach(places, start, stop)
            first, last = (np.searchsorted(rings[1:-1], each) for each in (nearest, furthest))
            is_long = (moved > np.maximum(nearest, self._width)) | (last - first > 1)
            is_long |= furthest - nearest > np.minimum(widths[first], widths[last])
            is_long = (is_long & (nearest < rings[-1])).any(axis=(0, 1))
            is_long &= moved > min(_ACROSS_A_RIM * self._aim, 0.5) * self._width
            is_long &= self._schedule.is_on((start + stop) / 2) > 0
            found.append(middles := (start + stop)[is_long] / 2)
            start, stop = np.append(start[is_long], middles), np.append(middles, stop[is_long])
        return np.sort(np.concatenate(found))

    @cached_property
    def _rings(self) -> Array:
        """The radial blocks, graded towards each rim: the fastest terms change there from one node to the next."""
        edges = self.radii.edges
        at_rim = np.searchsorted(edges, np.array(self._rims) * (1 - ROUNDING))
        beside = edges[np.append(at_rim - 1, at_rim + 1)] - (rims := np.tile(edges[at_rim], 2))
        return np.union1d(edges, rims + beside * _TOWARDS_A_RIM[:, None])

    @cached_property
    def _fit(self) -> tuple[Array, StepFit, int]:
        ages = np.geomspace(10 / self.rates[-1], self._end, round(1.5 * len(self.rates)))
        ages = np.append(ages, self._end * np.array([0.84, 0.92, 0.96, 0.99]))  # a fit is freest at its end
        # A brief pulse or a quick pass feels the response at its own age alone, however small that is.
        times = self.solution.problem.times[1:]
        sizes = np.maximum.accumulate(np.abs(self.solution.field_sampler(times)).max(axis=(1, 2)))
        fit = StepFit(ages, self.rates, 1 / (np.interp(ages, times, sizes) + 1e-300))
        return ages, fit, fit.rank(_SMALLEST_SINGULAR_VALUE * self._aim)


class _Terms:
    """At each place and depth in turn. Its arrays end in the axes (place x shape, rate)."""

    def __init__(self, response: ScanResponse, depths: Array, places: np.ndarray) -> None:
        amplitudes, self._shapes = response.amplitudes(depths)
        self._size = len(places) * len(self._shapes)
        entering = np.zeros((self._size, len(response.rates)))
        self._starts, self._parts = np.array([each.start for each in response.stretches]), []
        for stretch in response.stretches:
            self._parts.append(part := _Cycles(response, stretch, amplitudes, places, entering))
            entering = part.leaving

    def __call__(self, t: Array) -> Array:
        values, which = np.empty((len(t), self._size)), np.searchsorted(self._starts[1:], t)
        for index in np.unique(which).tolist():
            values[which == index] = self._parts[index](t[which == index])
        return (values.reshape(-1, len(self._shapes)) @ self._shapes).reshape(len(t), -1)


@dataclass(eq=False)
class _Cycles:
    """One stretch. The terms are what entered it, what its earlier cycles left, and what this cycle has added."""

    response: ScanResponse
    stretch: Stretch
    amplitudes: Array
    places: np.ndarray
    entering: Array

    def __post_init__(self) -> None:
        response, (_, _, cycles, edges) = self.response, self.stretch
        assert edges is not None
        self._edges = response.panels(edges, self.places)
        self._widths, rates = np.diff(self._edges), response.rates
        self._to_powers = np.linalg.inv(np.vander(response.nodes, increasing=True))
        self._levels = response.level(self._edges[:-1, None] + self._widths[:, None] * response.nodes)
        self._per_block = max(1, _VALUES_AT_ONCE // (len(response.nodes) * self.entering.size))
        self._kept: tuple[int, Array] = -1, EMPTY
        self._added = np.zeros((len(self._edges), *self.entering.shape))  # by each edge of one cycle
        weights, left = self._weights(self._widths, np.ones(len(self._widths))), decay(self._widths, rates)
        for panel, levels in enumerate(self._levels):
            np.multiply(left[panel], self._added[panel], out=self._added[panel + 1])
            if levels.any():
                self._added[panel + 1] += np.einsum("nl,npl->pl", weights[panel], self._force(panel))
        self._both = np.hstack([self.entering, self._added[-1]])
        self.leaving = np.add(*np.hsplit(self._shares(np.array([cycles])) * self._both, 2))

    def __call__(self, t: Array) -> Array:
        (start, period, cycles, _), rates = self.stretch, self.response.rates
        cycle = np.clip((t - start) // period, 0, cycles - 1)
        phases = np.clip(t - cycle * period, start, start + period)
        # Times that are whole cycles apart share all but the sum over the cycles before.
        _, first, which = np.unique(
            np.rint(phases / (ROUNDING / 10 * t.max() or 1.0)), return_index=True, return_inverse=True
        )
        phases = phases[first]
        panels = np.searchsorted(self._edges[1:-1], phases)
        since = phases - self._edges[panels]
        is_lit, left = np.asarray(self._levels.any(axis=1))[panels], decay(since, rates)
        weights, lit = self._weights(since[is_lit], (since / self._widths[panels])[is_lit]), np.cumsum(is_lit) - 1
        own, firsts = np.empty((len(phases), len(self.entering))), np.flatnonzero(np.diff(panels, prepend=-1))
        for low, high in zip(firsts.tolist(), [*firsts[1:].tolist(), len(panels)], strict=True):
            own[low:high] = left[low:high] @ self._added[panel := int(panels[low])].T
            if is_lit[low]:
                own[low:high] += (weights[lit[low] : lit[high - 1] + 1].swapaxes(0, 1) @ self._force(panel).mT).sum(
                    axis=0
                )
        shares, left = self._shares(cycle), decay(phases - start, rates)[which]
        if cycles == 1:
            return np.asarray(own[which] + left @ self.entering.T)
        return np.asarray(own[which] + (shares * np.tile(left, 2)) @ self._both.T)

    def _shares(self, cycles: Array) -> Array:
        """After so many whole cycles: of what entered, and then of what one cycle adds."""
        period, rates = self.stretch.period, self.response.rates
        counts, which = np.unique(cycles, return_inverse=True)
        return np.asarray(np.hstack([decay(counts * period, rates), geometric_sum(counts, period, rates)])[which])

    def _weights(self, since: Array, shares: Array) -> Array:
        """On the force at a panel's nodes, at these times into it. Shaped (times, node, rate)."""
        rates, count = self.response.rates, len(self._to_powers)
        powers = polynomial_response(since, rates, count) * shares[:, None, None] ** np.arange(count)[:, None]
        return np.asarray(self._to_powers.T @ powers * rates)

    def _force(self, panel: int) -> Array:
        """Shaped (node, point, rate). It is worked out for a block of panels at a time."""
        block, row = divmod(panel, self._per_block)
        if self._kept[0] != block:
            self._kept = block, self._forces(slice(block * self._per_block, (block + 1) * self._per_block))
        return np.asarray(self._kept[1][row])

    def _forces(self, panels: slice) -> Array:
        response, levels = self.response, self._levels[panels]
        t = self._edges[:-1][panels, None] + self._widths[panels, None] * response.nodes
        weights = response.radii.weights((self.places - response.scan(t)[..., None]).ravel(), response.pattern.centres)
        weights.data *= np.repeat(levels, weights.nnz // levels.size)
        forces = weights @ self.amplitudes.reshape(len(self.amplitudes), -1)
        return np.asarray(forces.reshape(*t.shape, *self.entering.shape))
