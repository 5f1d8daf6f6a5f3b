"""The threshold on any one value of the spec. Rough solves on `fd` find it, and two or three close ones settle it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from heatspec.analysis.score import PEAK_SLACK
from heatspec.analysis.settling import (
    SCOUTING,
    doses_settled,
    exposure_end,
    peaks_settled,
    rounded_up,
    solve_until_cooled,
)
from heatspec.analysis.timeline import history, time_tolerance
from heatspec.compiler import Variant
from heatspec.errors import InputError, SolveError
from heatspec.model.problem import Problem
from heatspec.model.settings import FdSettings
from heatspec.model.solution import Solution
from heatspec.output.units import amount
from heatspec.spec import Quantity
from heatspec.spec.names import section_of
from heatspec.spec.ranges import Range
from heatspec.studies.threshold.criterion import Criterion, Place
from heatspec.studies.threshold.outcome import LOWER, OF_READING, NoThreshold, Solve, Threshold
from heatspec.studies.threshold.roots import Crossing, Failed, NoCrossing, find_crossing, follow_crossing


@dataclass(frozen=True, eq=False)
class _Solved:
    solution: Solution
    place: Place
    until: float  # to when its dose counts
    excess: float


class ValueSearch:
    def __init__(self, variant: Variant, solve: Solve, solve_on_fd: Solve, tolerance: float) -> None:
        """The spec is as it was written: it may leave the end of the run open."""
        wanted = variant.spec.threshold
        assert wanted and wanted.vary and wanted.bounds, "the spec names a value to vary"
        self._variant, self._path, self._criterion = variant, wanted.vary, Criterion.of(variant.spec)
        self._bounds: Range = wanted.bounds
        self._solve, self._solve_on_fd, self._tolerance = solve, solve_on_fd, tolerance
        self._solved: dict[float, _Solved] = {}  # the latest solve at each value

    def find(self, needs_reference: bool) -> Threshold:
        """A network's error is its distance from `fd`'s threshold."""
        try:
            rough = find_crossing(self._rough_excess, self._bounds, self._start(), self._size, SCOUTING.tolerance)
            until = self._horizon(rough)
            if needs_reference:
                exact = self._close(rough, until, self._solve_on_fd, self._tolerance / 100)
                error = self._own_error(exact)
                found = exact
                for _ in range(2):  # the first may stop at fd's value, and the second moves on to the network's own
                    found = self._close(found, until, self._solve, self._tolerance)
                error += abs(found.value - exact.value)
            else:
                found, error = self._sharpened(rough, until)
        except NoCrossing as absence:
            raise NoThreshold(self._explained(absence)) from None
        solved = self._solved[found.value]
        error += solved.solution.problem.source_error * self._size(found.value)
        own = {"value": int(found.value) if self._bounds.is_whole else found.value, "value_error": error}
        changes: dict[str, object] = {self._path: self._as_written(found.value)}
        course = history([solved.solution], *solved.place)
        return Threshold(own, error / self._size(found.value), solved.solution, 1.0, solved.place, course, changes)

    def _start(self) -> float:
        """The spec's own value, which is as near as the user could guess."""
        try:
            own = float(self._variant.spec.value(self._path))
        except InputError:  # the spec leaves it out, or gives it in another way
            own = math.nan
        return own if self._bounds.low <= own <= self._bounds.high else float(self._bounds.at(0.5))

    def _size(self, value: float) -> float:
        """What an error of the value is relative to. A temperature counts from the blood's."""
        if self._bounds.unit == "degC":
            return max(abs(value - self._variant.spec.blood.temperature), 1.0)
        low, high = self._bounds.low, self._bounds.high
        return max(abs(value), 0.01 * (high - low) * (low <= 0 <= high))

    def _as_written(self, value: float) -> Quantity | int:
        return round(value) if self._bounds.is_whole else Quantity(value, self._bounds.unit)

    def _excess(self, value: float, solve: Callable[[Problem], _Solved]) -> float:
        try:
            self._solved[value] = solve(self._variant.at({self._path: self._as_written(value)}).problem)
        except (InputError, SolveError) as error:
            raise Failed(
                f"at {self._shown(value)}, {' '.join(str(error).splitlines()[0].split()).rstrip('.')}"
            ) from None
        return self._solved[value].excess

    def _judged(self, solution: Solution) -> _Solved:
        place = self._criterion.place(solution)
        return _Solved(solution, place, solution.problem.end, self._criterion.excess_in(solution, place))

    def _rough_excess(self, value: float) -> float:
        return self._excess(value, self._through_cooling)

    def _through_cooling(self, problem: Problem) -> _Solved:
        """Roughly, to the end of the exposure and on until the dose or the peak has settled."""
        criterion, rough, over = self._criterion, replace(problem, fd=SCOUTING), exposure_end(problem)
        if not over or section_of(self._path) == "time":
            return self._judged(self._solve_on_fd(rough))
        rough = rough.until(max(over, problem.end))
        if not problem.sources_stop:  # there is no cooling to follow
            return self._judged(self._solve_on_fd(rough))
        cooled = solve_until_cooled(rough, self._solve_on_fd)
        place = criterion.place(cooled, rough.end)
        course, rate = history([cooled], *place), criterion.rate(problem, place)
        # Without a source, a temperature that creeps up to rest is that of a boundary that stays hot.
        settled = doses_settled(course, [rate]) if rate else peaks_settled(course, creeping=bool(problem.sources))
        if (until := min(max(rough.end, settled), cooled.problem.end)) > rough.end:
            until = min(rounded_up(until), cooled.problem.end)
            place = criterion.place(cooled, until)
        return _Solved(cooled, place, until, criterion.excess_in(cooled, place, until))

    def _horizon(self, rough: Crossing) -> float | None:
        """The end of the close solves, or None where time.end will do: it then gives a threshold within 1 %."""
        solved, spec = self._solved[rough.value], self._variant.spec
        if spec.end == math.inf:
            return solved.until
        if solved.until <= self._variant.at({self._path: self._as_written(rough.value)}).problem.end:
            return None
        further = rough.root + math.copysign((1 / LOWER - 1) * self._size(rough.root), rough.slope)
        if self._bounds.is_whole:
            further = math.floor(further + 1e-9) if rough.slope > 0 else math.ceil(further - 1e-9)
        further = min(max(further, self._bounds.low), self._bounds.high)
        try:
            excess = self._excess(further, lambda each: self._judged(self._solve_on_fd(replace(each, fd=SCOUTING))))
        except Failed:
            return solved.until
        return None if excess >= 0 else solved.until

    def _close(
        self, guess: Crossing, until: float | None, solve: Solve, precision: float, fd: FdSettings | None = None
    ) -> Crossing:
        def judged(problem: Problem) -> _Solved:
            problem = replace(problem, fd=fd or problem.fd)
            end = max(until, problem.end, exposure_end(problem)) if until else problem.end
            return self._judged(solve(problem.until(end) if end > problem.end else problem))

        return follow_crossing(
            lambda value: self._excess(value, judged), self._bounds, guess, self._size, precision / 2
        )

    def _sharpened(self, rough: Crossing, until: float | None) -> tuple[Crossing, float]:
        """With its error. A value that matters little to the injury needs closer solves than the field does."""
        found = self._close(rough, until, self._solve, self._tolerance)
        error, allowed, solved = self._own_error(found), self._tolerance * self._size(found.value), self._solved.copy()
        if error > PEAK_SLACK / 2 * allowed:
            reached = solved[found.value].solution.diagnostics.error
            closer = FdSettings(self._tolerance).closer(reached, 4 * error / allowed)
            again = self._close(found, until, self._solve, self._tolerance, closer)
            if (smaller := self._own_error(again)) < error:
                return again, smaller
            self._solved = solved
        return found, error

    def _own_error(self, found: Crossing) -> float:
        solved = self._solved[found.value]
        if (rougher := solved.solution.rougher()) is None:
            return found.doubt + (solved.solution.diagnostics.error or 0.0) * self._size(found.value)
        miss = abs(self._criterion.excess_in(rougher, solved.place) - solved.excess)
        return found.error(miss + OF_READING * time_tolerance(solved.solution))

    def _explained(self, absence: NoCrossing) -> str:
        span = f"from {self._shown(absence.low)} to {self._shown(absence.high)}"
        if absence.is_met is None:
            return f"no value {span} could be solved: {absence.failure}"
        found = (
            f"the criterion is met at every value tried {span}"
            if absence.is_met
            else f"the criterion is not met at any value tried {span}"
        )
        if absence.failure:
            return f"{found}, and others could not be solved: {absence.failure}"
        return f"{found}. Widen the range of `{self._path}`"

    def _shown(self, value: float) -> str:
        return amount(value, self._bounds.unit)
