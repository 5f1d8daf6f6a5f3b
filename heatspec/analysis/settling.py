"""When an exposure is over: when its sources stop, and when the peaks and doses that it causes have settled."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from heatspec.analysis.cells import as_points, as_rows
from heatspec.analysis.history import RULE, History
from heatspec.analysis.hottest import hot_places
from heatspec.analysis.lesion import find_lesion
from heatspec.analysis.measures import cem43_rate, damage_rate, peaks
from heatspec.analysis.quadrature import LogRate
from heatspec.analysis.timeline import Timeline, history
from heatspec.model.arrays import Array
from heatspec.model.clocks import LONG
from heatspec.model.functions import Expression, Points
from heatspec.model.problem import Boundary, Fixed, Problem, Source
from heatspec.model.settings import FdSettings
from heatspec.model.solution import Solution
from heatspec.model.terms.damage import LOG_NONE
from heatspec.model.terms.storage import capacity

SCOUTING = FdSettings(1e-3)  # for the solves that only choose how long to run
# Even resting tissue takes a trace of dose, for ever. It has cooled within this many K of rest, or of the body's heat.
_COOLED, _BODY = 2.0, 37.0
_DOSE_LEFT = 1e-4  # as a share of the whole dose
_RISE_LEFT = 1e-4  # as a share of the largest change of temperature
# Some Arrhenius sets injure even resting tissue within hours. The cooling is followed until that takes this damage.
RESTING_DAMAGE = 0.1
_FIRST_COOLING = 8.0  # times the exposure, and then times the last try
_TIME_CONSTANTS = 10.0  # leave exp(-10) of the heat
_UNKNOWN_FUTURE = 30.0  # times the exposure, under a boundary's expression: it may swing or climb for ever
_LONGEST = 1e11  # times the shortest pulse, for the digits of a time to resolve it


def settled_end(exposure: Problem, solve: Callable[[Problem], Solution]) -> float:
    """An end by which the probes, the hottest place and the lesion have settled. The problem ends with its exposure."""
    cooled = solve_until_cooled(with_mean_power(exposure), solve)
    timeline, lesion = Timeline(cooled), find_lesion(cooled)
    places = [
        as_rows(exposure.probe_depths, exposure.probe_radii),
        hot_places(cooled)[0],
    ]
    x, r = as_points(np.vstack([*places, *(edge.place for edge in (lesion.free_edges if lesion else ()))]))
    course = timeline.history([cooled], x, r)
    doses = doses_settled(course, [cem43_rate, damage_rate(exposure, x)])
    settled = min(max(exposure.end, peaks_settled(course), doses), cooled_by(exposure))
    return rounded_up(1.2 * settled)  # a fifth more shows the last peak fall


def with_mean_power(problem: Problem) -> Problem:
    """In place of each long train that stays in one place. What outlasts a few of its periods is that mean's heat."""

    def mean(source: Source) -> Source:
        if source.schedule.count <= LONG or source.profile.varies_in_time or (source.pattern and source.pattern.scan):
            return source
        schedule, duty = source.schedule.averaged()
        return mean(replace(source, schedule=schedule, strength=duty * source.strength))

    return replace(problem, sources=tuple(map(mean, problem.sources)))


def solve_until_cooled(problem: Problem, solve: Callable[[Problem], Solution]) -> Solution:
    """Roughly. Time steps cost more the further they go, so a nonlinear problem first tries shorter runs."""
    longest, end = cooled_by(problem), _FIRST_COOLING * max(problem.last_stop, problem.end)
    while not problem.is_linear and end < longest / 2:
        if _has_cooled(solution := solve(replace(problem, fd=SCOUTING).until(end))):
            return solution
        end *= _FIRST_COOLING
    return solve(replace(problem, fd=SCOUTING).until(longest))


def _has_cooled(solution: Solution) -> bool:
    """Whether all the tissue is back near its start or the body's heat, and each probe has passed its peak."""
    problem = solution.problem
    first, last = solution.field_sampler(problem.times[[0, -1]])
    if (last > np.maximum(first, _BODY) + _COOLED / 2).any():
        return False
    return peaks_settled(history([solution], problem.probe_depths, problem.probe_radii)) < problem.end / 2


def resting_rate(problem: Problem) -> float:
    """The most damage per second that any layer takes without heating, at its start or the body's heat if less."""
    middles = (problem.edges[1:] + problem.edges[:-1]) / 2
    resting = np.minimum(problem.initial_temperature(middles), _BODY).tolist()
    rates = (layer.damage(np.array(at)) for layer, at in zip(problem.layers, resting, strict=True) if layer.damage)
    return float(max(rates, default=0.0))


def exposure_end(problem: Problem) -> float:
    """When the last source stops that does, and the boundaries stop changing. 0 if nothing says when that is."""
    return max(problem.last_stop, last_change(problem.boundaries))


def last_change(boundaries: Sequence[Boundary]) -> float:
    """Of their tables."""
    tables = [function for end in boundaries for function in end.functions if isinstance(function, Points)]
    return max((float(table.breaks(0.0, 2 * abs(table.knots[-1])).max(initial=0.0)) for table in tables), default=0.0)


def cooled_by(problem: Problem) -> float:
    """A time by which the heat of the exposure has gone, or has spread evenly. Its sources must all end."""
    layers, resting = problem.layers, problem.blood.temperature
    geometry, edges = problem.geometry, problem.edges
    volumes, areas = geometry.volume(edges[:-1], edges[1:]), geometry.area(edges)
    stored = float(volumes @ [float(capacity(each, resting)) for each in layers])
    inner = sum(
        geometry.resistance(top, bottom) / float(each.conductivity(resting))
        + (each.contact_resistance and each.contact_resistance / geometry.area(top))
        for each, (top, bottom) in zip(layers, pairwise(edges.tolist()), strict=True)
    )
    over = max(problem.last_stop, problem.end)
    sinks = [float(problem.sink(each.frozen(resting), resting)) for each in layers]
    outward = float(volumes @ sinks)
    for end, area in zip(problem.boundaries, areas[[0, -1]].tolist(), strict=True):
        outward += math.inf if isinstance(end, Fixed) else area * float(end.conductance(resting, over))
    # The slowest decay is quicker than that of the whole capacity behind the whole resistance.
    cooling = _TIME_CONSTANTS * stored * (inner + (1 / outward if outward else 0.0))
    if any(isinstance(function, Expression) for end in problem.boundaries for function in end.functions):
        cooling = min(cooling, _UNKNOWN_FUTURE * over)
    cooling = min(cooling, RESTING_DAMAGE / max(resting_rate(problem), 1e-300))
    return max(min([over + cooling, *(_LONGEST * each.duration for each in problem.schedules)]), over)


def peaks_settled(course: History, creeping: bool = True) -> float:
    """When every point has all but reached its peak. The history must last until the tissue has cooled.

    `creeping` counts the points that only creep up to rest, too.
    """
    peak, peak_time = peaks(course)
    near = peak - _RISE_LEFT * np.abs(course.values - course.initial[:, None, None]).max()
    reached = np.where(course.values >= near[:, None, None], course.times, np.inf).min(axis=(1, 2))
    # A point that peaks and cools again is followed past its peak, and one that only creeps up to rest is not.
    return float(
        np.where(course.final < near, peak_time, np.where(course.initial >= near, 0.0, creeping * reached)).max()
    )


def doses_settled(course: History, rates: Sequence[LogRate]) -> float:
    """When the cooling has added all but a trace of each dose at every point. Likewise."""
    times, order = course.times.ravel(), np.argsort(course.times, axis=None)
    weights = 2 * course.roots * (course.count * (course.high - course.low))[:, None] * RULE.weights
    values, points = course.values.reshape(len(course.initial), -1), np.arange(len(course.initial))[:, None]
    is_warm, latest = values > np.maximum(course.final, _BODY)[:, None] + _COOLED, 0.0
    for rate in rates:
        log_rate = rate(values, points)
        accrues = is_warm & (log_rate > LOG_NONE)
        parts = (np.exp(log_rate - log_rate.max(axis=1, keepdims=True)) * weights.ravel() * accrues)[:, order]
        left = np.cumsum(parts[:, ::-1], axis=1)[:, ::-1]
        if len(matters := np.flatnonzero((left > _DOSE_LEFT * left[:, :1]).any(axis=0))):
            latest = max(latest, float(times[order[min(matters[-1] + 1, len(order) - 1)]]))
    return latest


def rounded_up(time: float) -> float:
    """To one of a few round figures in each decade."""
    decade = 10.0 ** math.floor(math.log10(time))
    return float(f"{decade * next(step for step in (1, 1.5, 2, 3, 5, 7, 10) if decade * step >= time):.2g}")


def still_accruing(course: History, rate: LogRate, log_doses: Array, end: float) -> np.ndarray:
    """Whether a tenth more time would add over 0.1 % to the dose of each point that is still hot.

    Even resting tissue takes a trace of dose for ever, so a point with no more than a trace must be hotter.
    """
    final, points = course.final, np.arange(len(course.initial))
    log_rate = rate(final, points)
    added = end / 10 * np.exp(np.minimum(log_rate - log_doses, 100.0))
    is_hot = final > np.where(log_doses > np.log(1e-3), _BODY + _COOLED, 43.0)
    return np.asarray((added > 1e-3) & is_hot & (log_rate > LOG_NONE))


def still_rising(course: History, peak: Array, notable: float, end: float) -> np.ndarray:
    """Whether each point ends at its peak, and a tenth more time would raise that by over `notable` K."""
    last = course.last_panel
    slopes = course.values[:, last] @ RULE.derivative[-1] / (2 * course.high[last] * (course.high - course.low)[last])
    return np.asarray((course.final >= peak - 1e-9) & (end / 10 * slopes > notable + 1e-6))
