"""The threshold as a factor on all sources: over the whole exposure, and with its error."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from heatspec.analysis.settling import (
    SCOUTING,
    doses_settled,
    peaks_settled,
    rounded_up,
    solve_until_cooled,
)
from heatspec.analysis.timeline import history, time_tolerance
from heatspec.errors import HeatspecError
from heatspec.model.problem import Problem
from heatspec.model.settings import FdSettings
from heatspec.model.solution import Solution
from heatspec.spec import Quantity, Spec
from heatspec.spec.sections.threshold import factor_key
from heatspec.studies.threshold.criterion import Criterion
from heatspec.studies.threshold.line import AlreadyMet, Found, find_threshold, root
from heatspec.studies.threshold.outcome import LOWER, OF_READING, NoThreshold, Solve, Threshold

_MOST_EXTENSIONS = 4


@dataclass(frozen=True)
class FactorSearch:
    spec: Spec
    solve: Solve  # on the run's backend
    solve_on_fd: Solve
    tolerance: float
    warnings: list[str]  # it adds its own

    @cached_property
    def criterion(self) -> Criterion:
        return Criterion.of(self.spec)

    def find(self, solution: Solution, reference: Solution | None) -> Threshold:
        """Its error is measured against the reference where there is one."""
        found = self._over_whole_exposure(solution)
        found, error = (found, self._error_against(reference, found)) if reference else self._sharpened(found)
        error += solution.problem.source_error
        scale, line, place = found.scale, found.line, found.place
        changes: dict[str, object] = {}
        for index, source in enumerate(self.spec.sources):
            if key := factor_key(source):
                changes[f"sources.{index}.{key}"] = Quantity(scale * getattr(source, key), getattr(source, key).unit)
        return Threshold({"scale": scale}, error, line.at(scale), scale, place, line.courses(*place)(scale), changes)

    def _find(self, solution: Solution) -> Found:
        return find_threshold(self.criterion, solution, self.solve, self.tolerance)

    def _over_whole_exposure(self, solution: Solution) -> Found:
        """The threshold by time.end, unless the rest of the schedule and the cooling lower it notably."""
        try:
            first = self._find(solution)
        except AlreadyMet:
            raise
        except NoThreshold:
            if (until := self._extension(solution.problem, None)) is None:
                raise
            return self._find(self.solve(solution.problem.until(until)))
        if until := self._extension(solution.problem, first.scale):
            with suppress(NoThreshold):
                if (longer := self._find(self.solve(solution.problem.until(until)))).scale < LOWER * first.scale:
                    return longer
        return first

    def _extension(self, problem: Problem, scale: float | None) -> float | None:
        """A later end that may lower the threshold notably, from rough solves. `scale` is the threshold by time.end."""
        rough, solve, until, lowest = replace(problem, fd=SCOUTING), self.solve_on_fd, problem.end, scale
        try:
            for _ in range(_MOST_EXTENSIONS):
                # The cooling is judged at the threshold so far, which means little before the last pulse has counted.
                later = problem.last_stop
                if problem.sources_stop and later <= until:
                    later = self._settled(solve_until_cooled(problem.with_sources_scaled(lowest or 1.0), solve))
                if later <= until * (1 + 1e-9):
                    break
                until = later if later == problem.last_stop else rounded_up(later)
                with suppress(NoThreshold):
                    lowest = find_threshold(self.criterion, solve(rough.until(until)), solve, SCOUTING.tolerance).scale
        except HeatspecError as error:
            self.warnings.append(f"The threshold could not be followed past {until:g} s, and may be too high: {error}")
        is_lower = scale is None or (lowest is not None and lowest < (LOWER + 3 * SCOUTING.tolerance) * scale)
        return until if until > problem.end and is_lower else None

    def _settled(self, cooled: Solution) -> float:
        place = self.criterion.place(cooled)
        course, rate = history([cooled], *place), self.criterion.rate(cooled.problem, place)
        return doses_settled(course, [rate]) if rate else peaks_settled(course)

    def _error_against(self, reference: Solution, found: Found) -> float:
        if found.end != reference.problem.end:
            reference = self.solve_on_fd(reference.problem.until(found.end))
        return abs(
            found.scale / find_threshold(self.criterion, reference, self.solve_on_fd, self.tolerance / 100).scale - 1
        )

    def _sharpened(self, found: Found) -> tuple[Found, float]:
        """With its error. A probe that the sources hardly reach needs a closer solve than the field does."""
        (scale, solution), error = found.line.through, self._own_error(found)
        if error > self.tolerance:
            closer = FdSettings(self.tolerance).closer(solution.diagnostics.error, 4 * error / self.tolerance)
            again = self._find(self.solve(replace(solution.problem.with_sources_scaled(1 / scale), fd=closer)))
            if self._own_error(again) < error:
                return again, self._own_error(again)
        return found, error

    def _own_error(self, found: Found) -> float:
        if (rougher := found.line.rougher()) is None:
            return max(found.doubt, found.line.through.solution.diagnostics.error or 0.0)
        # A dose's logarithm, like a peak in K, grows by ten or more as the logarithm of the scale does by one.
        reading = OF_READING / 10 * time_tolerance(found.line.through.solution)
        return found.doubt + reading + abs(root(self.criterion, rougher, found.place) / found.scale - 1)
