"""The highest temperature anywhere in the tissue, and when any place first boils."""

from dataclasses import dataclass, replace

import numpy as np

from heatspec.analysis.cells import DEPTH, Cells, Figure, affordable_cells, all_radii, as_points, axis_cells
from heatspec.analysis.greatest import find_greatest
from heatspec.analysis.history import History, Panels
from heatspec.analysis.measures import first_time_above, peaks
from heatspec.analysis.score import NO_CHANGE
from heatspec.analysis.timeline import Timeline, time_tolerance
from heatspec.model.arrays import ROUNDING, Array, evenly, snapped
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution
from heatspec.model.terms.vaporisation import BOILING

PAST_BOILING = BOILING + 1e-5  # so that boiling water, given as a boundary, does not count
# The search only finds the place. The peak is then read there, and is off by the square of the error in the place.
_SEARCH_SLACK = 100.0
_MOST_ROUNDS = 12
_MOST_PULSED, _RIPPLES = 1500, (1e-4, 1e-3, 1e-2)  # more panels of a scan than that would take minutes
_MOST_MOMENTS = 200  # at which the place of a scan is tried


@dataclass(frozen=True)
class Peak:
    temperature: float
    time: float
    depth: float
    radius: float  # under a pattern, this is y
    z: float = 0.0
    doubt: float = 0.0  # how much hotter a place may be that the search has missed


def hot_margin(problem: Problem) -> float:
    """How far beyond a pattern to look for the greatest of a figure. Beams that only heat do so less further out."""
    beams = [each for each in problem.sources if each.beam]
    only_heat = all(each.strength >= 0 and each.profile.only_heats for each in beams)
    return min(each.beam.incident.radius for each in beams if each.beam) if beams and only_heat else np.inf


def _heated_cells(solution: Solution, must_not_boil: bool) -> Cells:
    """Those in which the temperature can be the highest at its depth."""
    cells, problem = axis_cells(solution), solution.problem
    if must_not_boil:
        is_silent = np.array([layer.vaporisation is None for layer in problem.layers])
        cells = cells[is_silent[problem.layer_of(cells.high[:, DEPTH])]]
    return cells if problem.is_hottest_on_axis else all_radii(solution, cells, hot_margin(problem))


def hot_places(
    solution: Solution, until: float | None = None, must_not_boil: bool = False
) -> tuple[Array, Timeline, float]:
    """Rows of coordinates, one of which is the hottest place, the part of the timeline that holds its peak, and
    how much hotter a place may be that the search has missed.
    """
    problem, tolerance = solution.problem, min(_SEARCH_SLACK * time_tolerance(solution), 1e-3)
    timeline, panels, margin = Timeline(solution, until, for_peaks=True), list[Array](), 0.03 if problem.scans else 0.1
    # The tolerances to which it is followed at best: the passing of a rim, and pulses that are taken as their mean.
    loosened = [tolerance for _, beam in problem.scans if beam.rims]

    def measure(course: History, x: Array) -> Array:
        # Between the points a peak lies within a few per cent of the range, as it does between the times.
        hottest, lowest = course.values.max(axis=(0, 2)), course.values.min()
        panels.append(
            np.array([course.origin, course.low, course.high, hottest + margin * (hottest - lowest), hottest])
        )
        return peaks(course)[0]

    def hot_panels() -> Panels:
        origin, low, high, reach, reached = np.hstack(panels)
        near = reach >= reached.max()
        return origin[near], low[near], high[near]

    def figure(in_time: float) -> Figure:
        if not (problem.scans and panels):
            return timeline.figure(solution, measure, in_time)
        origin, low, high = hot_panels()  # a scan is costly to read closely, so that keeps to the hottest moments
        hot = timeline.during(origin + low**2, origin + high**2)
        if hot.walked_panels > _MOST_PULSED and (rougher := _as_mean_power(solution, in_time)):
            loosened.append(in_time := rougher)
        return hot.figure(solution, measure, in_time)

    def below_the_beams() -> np.ndarray:
        origin, _, high = hot_panels()
        ends = evenly(np.unique(origin + high**2), _MOST_MOMENTS) * (1 - 1e-12)
        found = [np.add.outer(each.scan(ends) if each.scan else 0.0, each.centres) for each, _ in problem.patterns]
        return np.unique(np.concatenate(found, axis=None))

    cells, most = _heated_cells(solution, must_not_boil), affordable_cells(problem)
    places, doubt = find_greatest(figure, tolerance, cells, NO_CHANGE, tolerance, most, below_the_beams)
    if loosened:
        doubt += max(loosened) * float(np.ptp(np.hstack(panels)[-1]))
    # A place just above an interface is the interface, which reads its upper side.
    places[:, 0] = np.maximum(places[:, 0], snapped(places[:, 0], problem.edges, 3 * ROUNDING * problem.depth))
    return places, timeline if problem.scans else timeline.only(hot_panels()), doubt


def _as_mean_power(solution: Solution, finest: float) -> float | None:
    """The least tolerance from this one up at which pulses ripple so little that their mean stands for them."""
    rougher = (each for each in _RIPPLES if each >= finest)
    return next(
        (each for each in rougher if solution.within(each).problem.schedules != solution.problem.schedules), None
    )


def peaks_at(solution: Solution, course: History, x: Array, r: Array) -> tuple[Array, Array]:
    """Of the history of these points. Its polynomials overshoot where boiling starts, so the solution is read again."""
    temperatures, times = peaks(course)
    for row in range(len(x)) if solution.problem.vaporises else ():
        temperatures[row] = solution.sampler(x[[row]], r[[row]])(times[[row]] * (1 - 2e-15)).item()
    return temperatures, times


def hottest(
    solution: Solution, other: Solution | None = None, change: float = 0.0, must_not_boil: bool = False
) -> tuple[Peak, float]:
    """The peak, and how far the other solution is from it there and then. `change` is the largest, up or down.

    `must_not_boil` keeps to the layers that say nothing of vaporisation.
    """
    places, timeline, doubt = hot_places(solution, must_not_boil=must_not_boil)
    x, r = as_points(places)
    temperatures, times = peaks_at(solution, course := timeline.history([solution], x, r), x, r)
    best, miss = int(temperatures.argmax()), 0.0
    peak = Peak(float(temperatures[best]), float(times[best]), *places[best].tolist())
    peak = replace(peak, doubt=doubt)
    if other and solution.problem.vaporises:  # a peak may last, and the other reach it later
        place = x[[best]], r[[best]]
        miss = abs(
            peaks_at(other, Timeline(other, for_peaks=True).history([other], *place), *place)[0].item()
            - peak.temperature
        )
    elif other:
        just_before = times[[best]] * (1 - 2e-15)  # a boundary may jump there
        miss = abs(other.sampler(x[[best]], r[[best]])(just_before).item() - peak.temperature)
    rise = peak.temperature - float(course.initial[best])
    if rise <= max(time_tolerance(solution) * change, miss):  # the tissue only cools, and this is the solver's noise
        return replace(peak, temperature=peak.temperature - rise, time=0.0), rise
    return peak, miss


def past_boiling_at(solution: Solution, peak: Peak) -> Peak | None:
    """From the hottest place: that of the layers which say nothing of vaporisation, if it passes 100 degC."""
    is_silent = [layer.vaporisation is None for layer in solution.problem.layers]
    if any(is_silent) and not all(is_silent) and peak.temperature > PAST_BOILING:
        peak = hottest(solution, must_not_boil=True)[0]
    return peak if any(is_silent) and peak.temperature > PAST_BOILING else None


def boiling_time(solution: Solution, peak: Peak) -> float:
    """From a place that boils: any that boiled earlier is hotter when this one starts to, and so on back."""
    timeline, places, time = Timeline(solution), np.array([[peak.depth, peak.radius, peak.z]]), peak.time
    places, tolerance = places if solution.problem.patterns else places[:, :2], time_tolerance(solution)
    for _ in range(2 if solution.problem.scans else _MOST_ROUNDS):  # along a scan, each round gains very little
        sampled = timeline.sampled([solution], *as_points(places), tolerance)
        earlier = first_time_above(sampled.graded_at([PAST_BOILING], tolerance).history(), PAST_BOILING)
        if earlier is None:
            return time
        if earlier == 0 or abs(time - earlier) < tolerance * time:
            return earlier
        timeline, time = Timeline(solution, earlier), earlier
        places = hot_places(solution, earlier, must_not_boil=True)[0]
    return time
