"""The middle of a long pulse train, or of anything else that repeats, from a few of its cycles.

At a fixed phase the temperature is smooth in the logarithm of the cycle's number. So some dozens of cycles give all the
others, and a sum over the cycles takes three from each block of them. A cycle may hold long trains of its own.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial import chebyshev

from heatspec.analysis.history import TIMES_PER_CALL, History, joined
from heatspec.analysis.measures import log_cem43
from heatspec.analysis.score import NO_CHANGE
from heatspec.model.arrays import Array
from heatspec.model.solution import Sampler

WALKED = 6  # the first cycles after any other switch, while one still differs much from the next
_PARTS = 32  # into which a block is divided to close in on a time
# The most that a dose's logarithm grows from no heating to a point's highest: E / (4 R T) for the steepest Arrhenius
# sets. Blocks are chosen for that, whatever the true heating, since a threshold scales it.
_STEEPEST = 60.0
_FAINT = 1e-3  # of the most heated point: one that warms by less counts as warming by this
_MOST_BLOCKS = 400
_CEM43_IN_SEARCH = 1e-3  # its many points each pass the kink in another cycle, and none looks for that dose


@dataclass(frozen=True, eq=False)
class Sampled:
    """A history, as the part that is followed switch by switch and the long trains."""

    walked: History
    trains: tuple["SampledTrain", ...] = ()

    def history(self) -> History:
        return joined([self.walked, *(train.history() for train in self.trains)])

    def at_points(self, chosen: np.ndarray) -> "Sampled":
        return Sampled(self.walked.at_points(chosen), tuple(train.at_points(chosen) for train in self.trains))

    def divided_at(self, time: float) -> "Sampled":
        return Sampled(self.walked, tuple(train.divided_at(time) for train in self.trains))

    def graded_at(self, jumps: Sequence[float], tolerance: float) -> "Sampled":
        return (
            Sampled(self.walked, tuple(train.graded_at(jumps, tolerance) for train in self.trains)) if jumps else self
        )


@dataclass(frozen=True, eq=False)
class SampledTrain:
    cycles: Sampled  # at the times of the first, with the points of each sampled cycle in turn
    numbers: Array  # of those cycles
    start: float
    period: float
    blocks: Array  # the first cycle of each, and then the number of cycles

    @classmethod
    def of(
        cls,
        sample: Sampler,
        first: Callable[[Sampler, Array], Sampled],
        cycles: tuple[float, float, int],
        initial: Array,
        tolerance: float,
        is_search: bool,
    ) -> "SampledTrain":
        """`cycles` are the start, the period and the count. `first` follows a sampler through the first of them."""
        start, period, count = cycles
        reach = math.log1p((count - 1) / WALKED)
        # Enough for an error of 1e-6, by trial, and fewer where fewer digits are asked for.
        size = round((10 + 6 * reach) * min(max(-math.log10(tolerance), 2.5) / 6, 1))
        numbers = np.unique(np.round(WALKED * np.expm1(reach * (chebyshev.chebpts2(size) + 1) / 2)))

        def side_by_side(t: Array) -> Array:
            times = (t[:, None] + numbers * period).ravel()
            found = [sample(some) for some in np.array_split(times, 1 + len(times) // TIMES_PER_CALL)]
            return np.concatenate(found).reshape(len(t), -1)

        sampled = first(side_by_side, np.tile(initial, len(numbers)))
        return cls(sampled, numbers, start, period, _first_blocks(count))._refined(tolerance, is_search)

    def history(self) -> History:
        first, (numbers, counts) = self._first, _summation_rule(self.blocks[:-1], self.blocks[1:])
        numbers, counts = numbers[counts > 0], counts[counts > 0]
        return History(
            origin=(np.round(numbers)[:, None] * self.period + first.origin).ravel(),
            low=np.tile(first.low, len(numbers)),
            high=np.tile(first.high, len(numbers)),
            count=np.outer(counts, first.count).ravel(),
            values=self._at(numbers).reshape(len(self._values), -1, first.values.shape[-1]),
            initial=first.initial[: len(self._values)],
        )

    def at_points(self, chosen: np.ndarray) -> "SampledTrain":
        rows = np.arange(len(self.cycles.walked.initial)).reshape(len(self.numbers), -1)
        return replace(self, cycles=self.cycles.at_points(rows[:, chosen].ravel()))

    def divided_at(self, time: float) -> "SampledTrain":
        """With the block that holds this time in shorter ones, and likewise within its cycle."""
        number, phase = divmod(time - self.start, self.period)
        if not 0 <= number < self.blocks[-1]:
            return self
        after = int(np.searchsorted(self.blocks, number, side="right"))
        parts = np.round(np.linspace(self.blocks[after - 1], self.blocks[after], _PARTS + 1))
        return replace(self, blocks=np.union1d(self.blocks, parts), cycles=self.cycles.divided_at(self.start + phase))

    def graded_at(self, jumps: Sequence[float], tolerance: float) -> "SampledTrain":
        """A cycle's dose is not smooth in its number where its highest or its lowest temperature passes a jump in the
        rate of damage. The blocks shrink towards each such cycle.
        """
        edges, shortest = self.blocks, max(1.0, 0.1 * tolerance * self.blocks[-1])
        while True:
            values, sizes = self._at(edges), np.diff(edges)
            sides = np.searchsorted(jumps, np.concatenate([values.max(axis=2), values.min(axis=2)]))
            passing = np.flatnonzero(np.diff(sides).any(axis=0))
            gaps = np.maximum(edges[passing, None] - edges[1:], edges[:-1] - edges[passing + 1, None])
            if not (is_long := sizes > np.maximum(gaps.min(axis=0, initial=np.inf) / 3, 3 * shortest)).any():
                return self._with_blocks(edges)
            edges = np.union1d(edges, (edges[:-1] + sizes // 2)[is_long])

    def _refined(self, tolerance: float, is_search: bool) -> "SampledTrain":
        """Halves the blocks in which a steep dose would be summed wrongly, or a peak could hide."""
        values, edges = self._values, self.blocks
        # The phases at which a point is hottest and coolest stand for all. Arrays end in the axes (those two, point).
        phases = np.array([values.max(axis=1).argmax(axis=1), values.min(axis=1).argmin(axis=1)])
        extremes = values[np.arange(len(values)), :, phases].transpose(2, 0, 1)
        hottest, series = extremes[:, 0].max(axis=0), np.tensordot(self._to_series, extremes, 1)
        rises = np.ptp(np.vstack([extremes[:, 0], self._first.initial[: len(values)]]), axis=0)
        rises = np.maximum(rises, max(_FAINT * rises.max(), NO_CHANGE / tolerance))
        allowed = np.array([[tolerance], [max(tolerance, _CEM43_IN_SEARCH * is_search)]])

        def doses(first: Array, stop: Array) -> Array:
            """A steep one and CEM43, for its kink, in each of these blocks."""
            numbers, counts = _summation_rule(first, stop)
            found = np.tensordot(self._basis(numbers), series, 1)
            found[:, 1] = log_cem43(found).mean(axis=1) - log_cem43(hottest)
            found[:, 0] = (found[:, 0] - hottest) * (_STEEPEST / rises)
            rates = np.exp(np.clip(found, -300, 300, out=found), out=found).reshape(len(first), 3, -1)
            return np.asarray(counts.reshape(-1, 1, 3) @ rates).reshape(len(first), 2, -1)

        while len(edges) < _MOST_BLOCKS:
            first, middle, stop = edges[:-1], (edges[1:] + edges[:-1]) // 2, edges[1:]
            whole, *halves = np.split(doses(np.hstack([first, first, middle]), np.hstack([stop, middle, stop])), 3)
            closer = np.add(*halves)
            is_rough = (np.abs(whole - closer) > allowed * closer.sum(axis=0)).any(axis=(1, 2))
            tops = (self._basis(np.hstack([first, middle, stop - 1])) @ series[:, 0] - hottest) / rises
            is_rough |= _hides_peak(tops.reshape(3, len(first), -1), tolerance)
            if not (is_halved := is_rough & (stop - first > 3)).any():
                break
            edges = np.union1d(edges, middle[is_halved])
        return self._with_blocks(edges)

    def _with_blocks(self, blocks: Array) -> "SampledTrain":
        other = replace(self, blocks=blocks)
        vars(other).update(_first=self._first, _values=self._values, _to_series=self._to_series)
        return other

    @cached_property
    def _first(self) -> History:
        return self.cycles.history()

    @cached_property
    def _values(self) -> Array:
        """Shaped (point, sampled cycle, panel x node)."""
        values = self._first.values
        return values.reshape(len(self.numbers), -1, values[0].size).swapaxes(0, 1)

    @cached_property
    def _to_series(self) -> Array:
        return np.asarray(np.linalg.pinv(self._basis(self.numbers)))

    def _basis(self, numbers: Array) -> Array:
        """Chebyshev's polynomials, cos(n arccos x)."""
        shares = np.log1p(numbers / WALKED) / math.log1p(self.numbers[-1] / WALKED)
        angles = np.arccos(np.minimum(2 * shares - 1, 1.0))
        return np.asarray(np.cos(np.outer(angles, np.arange(len(self.numbers) * 5 // 6 + 1))))

    def _at(self, numbers: Array) -> Array:
        """`_values` for these cycles."""
        return np.asarray(self._basis(numbers) @ self._to_series @ self._values)


def _hides_peak(tops: Array, tolerance: float) -> np.ndarray:
    """For each block, from its first, middle and last cycle. The walked cycles show a peak at an end of the train."""
    (first, middle, last), highest = tops, tops.max(axis=0)
    is_inner = highest.max(axis=0) > np.maximum(first[0], last[-1]) + tolerance / 10
    bend = np.abs(first - 2 * middle + last)
    return np.asarray((is_inner & (highest + bend >= highest.max(axis=0)) & (bend > tolerance / 10)).any(axis=1))


def _first_blocks(cycles: int) -> Array:
    """Each about three times as long as the one before."""
    count = math.ceil(math.log1p(cycles / WALKED) / math.log(3))
    return np.unique(np.round(np.geomspace(WALKED, WALKED + cycles, count + 1) - WALKED))


def _summation_rule(first: Array, stop: Array) -> tuple[Array, Array]:
    """Three nodes and weights in each block, for a sum over its cycles: Gauss's rule for sums.

    A block of up to three cycles has just those, and any other weight is 0.
    """
    sizes = (stop - first)[:, None]
    is_short, squares = sizes < 3, np.maximum((3 * sizes**2 - 7) / 20, 1.0)
    outer = sizes * (sizes**2 - 1) / (24 * squares)
    numbers = np.where(
        is_short, np.minimum([0, 1, 2], sizes - 1).clip(0), (sizes - 1) / 2 + np.sqrt(squares) * [-1, 0, 1]
    )
    weights = np.where(is_short, np.arange(3) < sizes, np.hstack([outer, sizes - 2 * outer, outer]))
    return (first[:, None] + numbers).ravel(), weights.ravel()
