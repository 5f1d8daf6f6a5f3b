"""The error of one solution against a better one."""

import math
from dataclasses import dataclass

import numpy as np

from heatspec.model.arrays import ZERO_CELSIUS, Array, evenly
from heatspec.model.field import field_depths, field_radii, points_on_field
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution

NO_CHANGE = 1e-8  # K; a smaller change is rounding
# A single peak may be this many times further off than the mean over the field that the tolerance names.
PEAK_SLACK = 4.0
_SWITCHES_CHECKED, _MOST_LANDMARKS, _SAMPLES_CHECKED = 24, 100, 2000
_LEAST_PROBE = 1e-3  # of the change over the field. A millionth of any less would be lost in rounding.
DOSE_GROWTH = 0.7  # per K, for CEM43 and for the usual Arrhenius sets alike


def landmarks(problem: Problem) -> Array:
    """The start, the end, and the switches between; of a long list, the first, the last and some between."""
    found = [0.0, problem.end, *evenly(problem.breaks, _SWITCHES_CHECKED).tolist()]
    for schedule in problem.schedules:
        count = schedule.pulses_before(problem.end)
        for number in range(count) if count <= 8 else _some_pulses(count, schedule.count):
            start = schedule.start_of(number)
            found += [start, min(start + schedule.duration, problem.end)]
    return evenly(np.array(sorted(set(found))), _MOST_LANDMARKS)


def _some_pulses(count: int, per_burst: int) -> set[int]:
    return {0, 1, min(per_burst, count) - 1, count // 16, count // 4, count // 2, count - 2, count - 1}


@dataclass(frozen=True, eq=False)
class Errors:
    sampled: float  # over the field or over the probes, whichever is larger
    figures: Array  # of each probe's peak and doses, as a share of the largest change at any probe

    def overall(self, slack: float = 1.0) -> float:
        """`slack` lets a single peak be that many times further off than the mean over the field."""
        error = float(np.max(self.figures / slack, initial=self.sampled))
        return math.inf if math.isnan(error) else error


class Checkpoints:
    """The samples, and times graded after each switch, where the peaks are and the doses accrue."""

    def __init__(self, problem: Problem, least_share: float = _LEAST_PROBE) -> None:
        """The change at the probes counts as no less than this share of the change over the field."""
        self._least_share, self._every_age = least_share, problem.every_age
        marks, shortest = landmarks(problem), problem.shortest_time
        self._count = len(samples := evenly(problem.times, _SAMPLES_CHECKED))
        spans = marks[1:] - marks[:-1]
        offsets = spans[:, None] * 0.3 ** np.arange(1, 10 + math.ceil(math.log(problem.end / shortest)))
        graded = (marks[:-1, None] + offsets)[offsets > 1e-4 * shortest]
        # Rounding may put a mark just after its switch, where the surface moves as the root of the time since.
        self._times = np.concatenate([samples, marks * (1 - 1e-15), graded])
        self._order = np.argsort(self._times)
        ordered = self._times[self._order]
        self._weights = np.empty(len(ordered))
        self._weights[self._order] = np.concatenate([ordered[1:], ordered[-1:]]) - np.concatenate([[0], ordered[:-1]])
        self._depths = field_depths(problem)
        self._radii = field_radii(problem)
        self._places = x, r = problem.places_of((*problem.probes, *problem.watched))
        self.points = np.column_stack([x, r.real])
        is_on_field = len(points_on_field(problem)) == len(x) and not problem.patterns
        self._probes = (_nearest(self._depths, x), _nearest(self._radii, r)) if is_on_field else None
        # Not the very instants of the switches: a fixed boundary may have just jumped.
        self.resolved_times = np.concatenate([problem.times[1 :: 1 + len(problem.times) // 256], marks[1:]]) * (
            1 - 1e-14
        )

    def compare(self, solution: Solution, truth: Solution) -> Errors:
        count = self._count
        found_at, true_at = solution.field_sampler, truth.field_sampler
        off_field = [each.point_sampler(*self._places) for each in (solution, truth) if not self._probes]
        rows = max(1, (1 << 20) // (len(self._depths) * len(self._radii) + len(self.points)))
        missed = changed = by_age = 0.0
        probe_misses, probe_truths = [], []
        for top in range(0, len(self._times), rows):
            t = self._times[top : top + rows]
            true = true_at(t)
            if top == 0:
                start = true[0]
            miss, samples = found_at(t) - true, max(0, count - top)
            missed += _squares(miss[:samples])
            changed += _squares(true[:samples] - start)
            if self._every_age:
                ages = zip(miss[:samples], true[:samples] - start, strict=True)
                by_age = max(
                    [by_age, *(math.sqrt(_squares(own) / _squares(whole)) for own, whole in ages if whole.any())]
                )
            probe_truths.append(true[:, *self._probes] if self._probes else off_field[1](t))
            probe_misses.append(miss[:, *self._probes] if self._probes else off_field[0](t) - probe_truths[-1])
        miss, true = np.concatenate(probe_misses), np.concatenate(probe_truths)
        change = true - true[0]
        over_field = _relative(missed, changed, count * start.size)
        least, size = self._least_share * math.sqrt(changed / (count * start.size)), miss[:count].size
        over_probes = _relative(_squares(miss[:count]), max(_squares(change[:count]), least**2 * size), size)
        largest = max(float(np.abs(change).max()), least)
        return Errors(
            float(np.max([over_field, over_probes, by_age])),
            self._figure_misses(miss, true) / (largest if largest > NO_CHANGE else 1),
        )

    def _figure_misses(self, miss: Array, true: Array) -> Array:
        """In K, the worst of the miss at the peak, a false peak, and the mean miss weighted as a dose weights it."""
        hottest, probes = true.argmax(axis=0), np.arange(true.shape[1])
        below_peak = true - true[hottest, probes]
        weights = self._weights[:, None] * np.exp(np.maximum(DOSE_GROWTH * below_peak, -100))
        in_doses = np.abs(miss) * weights / weights.sum(axis=0)
        in_peaks = below_peak + miss
        # A probe that boils stays at its peak, and reaching that a little later is no miss of it.
        in_peaks[hottest, probes] = np.where(below_peak > -NO_CHANGE, np.abs(miss), np.inf).min(axis=0)
        return np.asarray(np.maximum(in_peaks.max(axis=0), in_doses.sum(axis=0)))


def fit_measures(found: Array, true: Array) -> dict[str, float]:
    """R^2, and the mean relative error in kelvin without the points below a thousandth of the largest."""
    kelvin = true + ZERO_CELSIUS
    counted = np.abs(kelvin) > 1e-3 * np.abs(kelvin).max()
    variance = _squares(true - true.mean())
    return {
        "r2": 1 - _squares(found - true) / variance if variance else 1.0,
        "mean_relative_error": float(np.mean(np.abs((found - true)[counted] / kelvin[counted])))
        if counted.any()
        else 0.0,
    }


def _squares(values: Array) -> float:
    return float(np.vdot(values, values))


def _relative(missed: float, changed: float, count: int) -> float:
    return math.sqrt(missed / (changed if changed > count * NO_CHANGE**2 else count))


def _nearest(points: Array, wanted: Array) -> np.ndarray:
    return np.asarray(np.searchsorted((points[1:] + points[:-1]) / 2, wanted))
