"""The factor on all sources at which a criterion is just met by the end of a problem."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from heatspec.analysis.history import History
from heatspec.analysis.score import NO_CHANGE
from heatspec.analysis.timeline import history, time_tolerance
from heatspec.errors import SolveError, UnphysicalError
from heatspec.model.arrays import Array
from heatspec.model.problem import Problem
from heatspec.model.settings import FdSettings
from heatspec.model.solution import Sampler, Solution, State
from heatspec.studies.threshold.criterion import Criterion, Place
from heatspec.studies.threshold.outcome import NoThreshold, Solve

_MOST_SOLVES = 30
_ROUGH = FdSettings(1e-3)  # for the solves that only show the way
_NEAR = 2e-3  # a step after which solves are solved closely, and the slope is kept
_HOTTEST = 1e5  # K of heating at the probe; what this does not reach, nothing does
_ALREADY = "the criterion is met with the sources off, so there is no threshold"
_NEVER = "the criterion cannot be reached: {}"
_MOST_MOVES = 8  # of the place, or of the pulses, at which the criterion is judged; two or three are usual


class AlreadyMet(NoThreshold):
    """With the sources off, so that no longer run could change it."""


class Scaled(NamedTuple):
    scale: float
    solution: Solution


@dataclass(frozen=True, eq=False)
class Line:
    """The temperature taken as linear in the scale: through one solved, with the slope between two.

    For a linear problem that is exact.
    """

    through: Scaled
    between: tuple[Scaled, Scaled]

    def courses(self, x: Array, r: Array) -> Callable[[float], History]:
        solves = list(dict.fromkeys([self.through, *self.between]))
        together = history([solved.solution for solved in solves], x, r)
        values = dict(zip(solves, np.split(together.values, len(solves)), strict=True))
        first, second = self.between
        slope = (values[second] - values[first]) / (second.scale - first.scale)
        level, initial = values[self.through], together.initial[: len(x)]
        return lambda scale: together.with_values(level + (scale - self.through.scale) * slope, initial)

    def at(self, scale: float) -> Solution:
        first, second = self.between
        step = (scale - self.through.scale) / (second.scale - first.scale)
        weights = {self.through.solution: 1.0}
        for solution, weight in ((second.solution, step), (first.solution, -step)):
            weights[solution] = weights.get(solution, 0.0) + weight
        return _Sum(weights)

    def slope(self) -> Solution:
        """What the sources add, for each unit of the scale."""
        first, second = self.between
        step = 1 / (second.scale - first.scale)
        return _Sum({second.solution: step, first.solution: -step})

    def rougher(self) -> "Line | None":
        if not (solution := self.through.solution.rougher()):
            return None
        through = Scaled(self.through.scale, solution)
        if not solution.problem.is_linear:
            return Line(through, self.between)
        unheated = solution.without_sources() or self.between[0].solution.rougher()
        return Line(through, (Scaled(0.0, unheated), through)) if unheated else None


class _Sum(Solution):
    """Solutions of one problem at several scales, each with its weight."""

    def __init__(self, weights: dict[Solution, float], problem: Problem | None = None) -> None:
        self._weights, self._first, self._posed = weights, next(iter(weights)), problem
        super().__init__(problem or self._first.problem)
        self.diagnostics = self._first.diagnostics

    def sampler(self, x: Array, r: Array) -> Sampler:
        return self._sum([solution.sampler(x, r) for solution in self._weights])

    def point_sampler(self, x: Array, r: Array) -> Sampler:
        return self._sum([solution.point_sampler(x, r) for solution in self._weights])

    def _sum(self, samplers: list[Sampler]) -> Sampler:
        weighted = list(zip(samplers, self._weights.values(), strict=True))
        return lambda t: np.asarray(sum(weight * sample(t) for sample, weight in weighted))

    def within(self, error: float) -> Solution:
        return _Sum({solution.within(error): weight for solution, weight in self._weights.items()}, self._posed)

    def pieces(self) -> Array | None:
        return self._first.pieces()

    def mesh(self) -> tuple[Array, Array | None] | None:
        return self._first.mesh()

    def state(self) -> State:
        return {}


@dataclass(frozen=True)
class Found:
    scale: float
    line: Line
    place: Place
    doubt: float  # what the line's being straight may cost, relative; 0 for a linear problem

    @property
    def end(self) -> float:
        return self.line.through.solution.problem.end


def find_threshold(criterion: Criterion, solution: Solution, solve: Solve, tolerance: float) -> Found:
    """A linear problem needs no further solve. A nonlinear one takes the secant method, on whole histories."""
    problem = solution.problem
    rough = problem if problem.is_linear or problem.fd.tolerance >= _ROUGH.tolerance else replace(problem, fd=_ROUGH)
    unheated = Scaled(0.0, solution.without_sources() or solve(rough.with_sources_scaled(0.0)))
    at_rest = _Sum({unheated.solution: 1.0}, replace(problem, sources=()))  # so that no search follows beams or pulses
    if criterion.excess_in(at_rest, criterion.place(at_rest)) >= 0:
        raise AlreadyMet(_ALREADY)
    line = Line(Scaled(1.0, solution), (unheated, Scaled(1.0, solution)))
    scale, place = _root_anywhere(criterion, line, criterion.most_heated(line.slope()), tolerance)
    if problem.is_linear:
        return Found(scale, line, place, 0.0)
    failing, fault, posed = math.inf, "the search did not settle", rough
    for _ in range(_MOST_SOLVES):
        is_near = abs(scale / line.through.scale - 1) < _NEAR
        if is_near:  # for good: at a probe that is hardly heated, rough solves would lead back to their own root
            posed = problem
        try:
            solved = Scaled(scale, solve(posed.with_sources_scaled(scale)))
        except (UnphysicalError, SolveError) as failure:
            failing, fault = scale, f"at {scale:.4g} times the sources, {failure}"
            if is_near:
                break
            scale = (line.through.scale + scale) / 2
            continue
        line = Line(solved, line.between if is_near else (line.through, solved))
        estimate, place = _root_anywhere(criterion, line, place, tolerance)
        # The slope is off by about the distance to the solves that gave it, and the step by that share of itself.
        distance = max(abs(each.scale / scale - 1) for each in line.between)
        doubt = abs(estimate / scale - 1) * min(1.0, distance + 0.01)
        if doubt <= tolerance / 2 and (is_near or tolerance >= _ROUGH.tolerance):
            return Found(estimate, line, place, doubt)
        scale = estimate if estimate < failing else (scale + failing) / 2
    raise NoThreshold(_NEVER.format(fault))


def _root_anywhere(criterion: Criterion, line: Line, place: Place, tolerance: float) -> tuple[float, Place]:
    """The scale at which the line meets the criterion, and where. For a lesion, the place depends on the scale."""
    scale = root(criterion, line, place)
    for _ in range(0 if criterion.probe else _MOST_MOVES):
        worse = criterion.place(line.at(scale))
        try:
            lower = root(criterion, line, worse)
        except NoThreshold:
            break
        scale, place, gain = (lower, worse, 1 - lower / scale) if lower < scale else (scale, place, 0.0)
        if gain < tolerance / 10:
            break
    return scale, place


def root(criterion: Criterion, line: Line, place: Place) -> float:
    """The scale at which the line meets the criterion at this place."""
    course = line.courses(*place)
    scale = _root_of(criterion, line, place, course)
    solution = line.through.solution
    # A long train is sampled closely where its dose accrues, and when that is depends on the scale.
    for _ in range(_MOST_MOVES if course(scale).is_sampled else 0):
        there = Line(Scaled(scale, line.at(scale)), line.between)
        last, scale = scale, _root_of(criterion, there, place, there.courses(*place))
        if abs(scale / last - 1) < time_tolerance(solution) / 10:
            break
    return scale


def _root_of(criterion: Criterion, line: Line, place: Place, course: Callable[[float], History]) -> float:
    problem = line.through.solution.problem
    heating = float((course(1.0).values - course(0.0).values).max())
    if heating * line.through.scale < NO_CHANGE:
        where = "the probe" if criterion.probe else "the tissue so far away"
        raise NoThreshold(_NEVER.format(f"the sources do not heat {where}"))
    low, high = 0.0, min(line.through.scale, 100 / heating)
    below, above = criterion.excess(problem, place, course(low)), criterion.excess(problem, place, course(high))
    while above < 0:
        if high * heating > _HOTTEST:
            raise NoThreshold(_NEVER.format("no temperature gives that much"))
        low, below, high = high, above, max(2 * high, 5 / heating)
        above = criterion.excess(problem, place, course(high))
    if below >= 0:  # only a line through two distant solutions of a nonlinear problem does this
        return high / 2
    for _ in range(100):  # regula falsi, Anderson and Bjorck's form; scipy.optimize takes longer to import
        scale = high - above * (high - low) / (above - below)
        excess = criterion.excess(problem, place, course(scale))
        if abs(excess) < 1e-10 or abs(scale - high) < 1e-13 * scale:
            break
        if excess * above < 0:
            low, below = high, above
        else:
            below *= 1 - excess / above if excess / above < 1 else 0.5
        high, above = scale, excess
    return scale
