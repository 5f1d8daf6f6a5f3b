"""What switches at known times and may repeat, and the stretches of a run in which all such things keep time."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from heatspec.model.arrays import EMPTY, Array, distinct

LONG = 40  # cycles. Of a shorter stretch, most would have to be sampled anyway.
_MOST_BEATS = 32  # cycles of the slowest clock in one that all share
_SAME_PERIOD = 2e-15  # relative: rounding


class Clock(ABC):
    @abstractmethod
    def switches_within(self, low: float, high: float) -> Array:
        """In any order, and perhaps with a few just outside."""

    @abstractmethod
    def changes_within(self, low: float, high: float) -> Array:
        """Those of its switches at which it starts or stops repeating, or else all of them. Likewise."""

    @abstractmethod
    def period_within(self, low: float, high: float) -> float | None:
        """Between two of its changes. None if it stays as it is, and infinite if it drifts without repeating."""

    @property
    @abstractmethod
    def shortest_period(self) -> float:
        """Of its long stretches. Infinite if it has none."""

    @property
    def is_plain(self) -> bool:
        """Whether its changes tell all that it does."""
        return self.shortest_period == math.inf


class Stretch(NamedTuple):
    """Cycles that repeat, or one that does not and that holds no long stretch."""

    start: float
    period: float
    cycles: int
    edges: Array | None = None  # of one that is not repeated: all switches, with both ends


def stretches(clocks: Sequence[Clock], marks: Array, lead: int = 0) -> Iterator[Stretch]:
    """They cover the span of the rising marks, and none passes over a mark unless it has that among its edges.

    With a `lead`, so many cycles at the start of a long stretch, and its last, are given as if they did not repeat.
    """
    low, high = float(marks[0]), float(marks[-1])
    marks = _joined(marks, [clock.changes_within(low, high) for clock in clocks])
    clocks = [clock for clock in clocks if not clock.is_plain]
    shortest, done = min((clock.shortest_period for clock in clocks), default=math.inf), 0
    for index in np.flatnonzero(np.diff(marks) > LONG * shortest).tolist():
        if index > done:
            yield _walked(clocks, marks[done : index + 1])
        yield from _between_changes(clocks, float(marks[index]), float(marks[index + 1]), lead)
        done = index + 1
    if done < len(marks) - 1:
        yield _walked(clocks, marks[done:])


def _between_changes(clocks: Sequence[Clock], low: float, high: float, lead: int) -> Iterator[Stretch]:
    ends = np.array([low, high])
    if len(finer := _joined(ends, [clock.changes_within(low, high) for clock in clocks])) > 2:
        yield from stretches(clocks, finer, lead)
        return
    periods = {clock: period for clock in clocks if (period := clock.period_within(low, high))}
    if (shared := shared_period(list(periods.values()))) * LONG < high - low:
        begin = low + lead * shared
        count = int((high - begin) / shared + 1e-9) - bool(lead)
        if lead:
            yield from stretches(clocks, np.array([low, begin]), lead)
        yield Stretch(begin, shared, count)
        if begin + count * shared < high - 2e-9 * shared:
            yield from stretches(clocks, np.array([begin + count * shared, high]), lead)
    elif periods and math.inf > max(periods.values()) > LONG * min(periods.values()):
        slowest = max(periods, key=periods.__getitem__)
        yield from _with_marks_of(slowest, clocks, ends, lead)
    else:
        yield _walked(clocks, ends)


def _with_marks_of(slowest: Clock, clocks: Sequence[Clock], ends: Array, lead: int) -> Iterator[Stretch]:
    """A fast clock may still repeat for long between two switches of a slow one."""
    marks = _joined(ends, [slowest.switches_within(*ends.tolist())])
    if len(marks) > 2:
        yield from stretches(clocks, marks, lead)
    else:
        yield _walked(clocks, ends)


def shared_period(periods: list[float]) -> float:
    """Infinite if there is none."""
    if (longest := max(periods, default=math.inf)) == math.inf:
        return math.inf
    beats = 1
    for period in periods:
        ratio = Fraction(longest / period).limit_denominator(_MOST_BEATS)
        if not math.isclose(ratio, longest / period, rel_tol=_SAME_PERIOD):
            return math.inf
        beats = math.lcm(beats, ratio.denominator)
    return beats * longest


def _walked(clocks: Sequence[Clock], marks: Array) -> Stretch:
    return Stretch(float(marks[0]), float(marks[-1] - marks[0]), 1, walked(clocks, marks))


def walked(clocks: Sequence[Clock], marks: Array) -> Array:
    """The rising marks, and every switch between them."""
    return _joined(marks, [clock.switches_within(float(marks[0]), float(marks[-1])) for clock in clocks])


def _joined(marks: Array, others: list[Array]) -> Array:
    """With those of the others that lie inside, unless only rounding parts them from a mark."""
    inside, gap = np.concatenate([marks[1:-1], EMPTY, *others]), 1e-15 * marks[-1]
    inside = distinct(inside[(inside > marks[0] + gap) & (inside < marks[-1] - gap)], gap)
    return np.concatenate([marks[:1], inside, marks[-1:]])
