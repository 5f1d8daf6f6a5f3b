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
_FEW_PULSES = 8
_LEAST_PROBE = 1e-3  # of the change over the field. A millionth of any less would be lost in rounding.
DOSE_GROWTH = 0.7  # per K, for CEM43 and for the usual Arrhenius sets alike


def landmarks(problem: Problem) -> Array:
    """The start, the end, and the switches between; of a long list, the first, the last and some between."""
    found = [0.0, problem.end, *evenly(problem.breaks, _SWITCHES_CHECKED).tolist()]
    for schedule in problem.schedules:
        count = schedule.pulses_before(problem.end)
        for number in range(count) if count <= _FEW_PULSES else _some_pulses(count, schedule.count):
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

    def __init__(self, problem: Problem, least_share: float = _LEAST_PROBE, is_estimate: bool = False) -> None:
        """The change at the probes counts as no less than this share of the change over the field.

        An estimate reads a beam's field at fewer times, which moves it by about a tenth.
        """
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
        is_on_field = len(points_on_field(problem)) == len(x) and not problem.has_beam
        self._probes = _nearest(self._depths, x) if is_on_field else None
        self._stands_for = np.zeros(len(self._times))  # how many samples of the field, at each time
        self._stands_for[: len(samples)] = _thinned(samples, marks) if is_estimate and _may_be_thinned(problem) else 1.0
        # Not the very instants of the switches: a fixed boundary may have just jumped.
        self.resolved_times = np.concatenate([problem.times[1 :: 1 + len(problem.times) // 256], marks[1:]]) * (
            1 - 1e-14
        )

    def compare(self, solution: Solution, truth: Solution) -> Errors:
        count = self._count
        found_at, true_at = solution.field_sampler, truth.field_sampler
        off_field = [each.point_sampler(*self._places) for each in (solution, truth) if self._probes is None]
        rows = max(1, (1 << 20) // (len(self._depths) * len(self._radii) + len(self.points)))
        missed = changed = by_age = 0.0
        probe_misses, probe_truths = [], []
        for top in range(0, len(self._times), rows):
            t, weights = self._times[top : top + rows], self._stands_for[top : top + rows]
            if off_field:
                probe_truths.append(off_field[1](t))
                probe_misses.append(off_field[0](t) - probe_truths[-1])
                if not len(t := t[weights > 0]):
                    continue
                weights = weights[weights > 0]
            true = true_at(t).reshape(len(t), -1)
            if top == 0:
                start = true[0]
            miss, change = found_at(t).reshape(len(t), -1) - true, true - start
            misses, changes = np.vecdot(miss, miss), np.vecdot(change, change)
            missed, changed = missed + weights @ misses, changed + weights @ changes
            if self._every_age:
                by_age = max(by_age, math.sqrt((misses / np.where(changes > 0, changes, np.inf)).max()))
            if not off_field:
                probe_truths.append(true[:, self._probes])
                probe_misses.append(miss[:, self._probes])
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


def _may_be_thinned(problem: Problem) -> bool:
    """Whether the field is costly, and the landmarks hold every switch, so that its error is smooth between them."""
    is_plain = all(each.pulses_before(problem.end) <= _FEW_PULSES for each in problem.schedules)
    return problem.has_beam and not problem.every_age and is_plain and len(problem.cuts) <= _SWITCHES_CHECKED


def _thinned(samples: Array, marks: Array) -> Array:
    """How many samples each stands for: one just after a mark, where the error is largest, and later 0 or up to 8."""
    numbers = np.arange(len(samples))
    since = numbers - np.searchsorted(samples, marks[np.searchsorted(marks, samples, side="right") - 1])
    kept = np.flatnonzero(np.isin(since, (1, 2, 3, 5)) | (since % 8 == 0))
    return np.bincount(kept, np.diff(kept, append=len(samples)), len(samples)).astype(float)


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
