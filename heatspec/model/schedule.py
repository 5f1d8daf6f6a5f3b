"""When a source is on."""

import math
from dataclasses import dataclass, replace

import numpy as np

from heatspec.errors import InputError
from heatspec.model.arrays import ROUNDING, Array, between, distinct
from heatspec.model.clocks import LONG, Clock
from heatspec.model.operations import NUMPY, Tensor, operations_for

MOST_FOLLOWED = 1_000_000


@dataclass(frozen=True)
class Schedule(Clock):
    """A train of `count` pulses, each on from `start` + n `period` for `duration`. The default is always on.

    The whole train comes `bursts` times, once every `burst_period`. Pulses are numbered from 0 through all bursts.
    """

    start: float = 0.0
    duration: float = math.inf
    period: float = 0.0  # unused by a single pulse
    count: int = 1
    burst_period: float = 0.0  # unused by a single train
    bursts: int = 1

    @property
    def stop(self) -> float:
        """When the last pulse ends."""
        return float(self.start_of(self.count * self.bursts - 1)) + self.duration

    @property
    def train(self) -> "Schedule":
        """The first burst alone."""
        return replace(self, burst_period=0.0, bursts=1)

    @property
    def envelope(self) -> "Schedule":
        """With each train as one pulse."""
        return Schedule(self.start, (self.count - 1) * self.period + self.duration, self.burst_period, self.bursts)

    def averaged(self) -> tuple["Schedule", float]:
        """With each train as one pulse of as many whole periods, and the share of the strength that this needs."""
        whole = min(self.count * self.period, self.burst_period or math.inf)
        return replace(self.envelope, duration=whole), self.duration / self.period

    @property
    def pauses(self) -> list[float]:
        """Between two pulses of a train and between two bursts, where there are any."""
        levels = (self, self.envelope)
        return [
            each.period - each.duration for each in levels if each.count > 1 and each.period > 1.001 * each.duration
        ]

    def start_of(self, pulse: Tensor) -> Tensor:
        burst, number = divmod(pulse, self.count)
        return self.start + burst * self.burst_period + number * self.period

    def latest_pulse(self, t: Array) -> tuple[Array, Array]:
        """The number of the last pulse that has begun (0 before the first), and the time since its start."""
        if self.bursts > 1:
            burst = self.envelope.latest_pulse(t)[0]
            number, since = self.train.latest_pulse(t - burst * self.burst_period)
            return burst * self.count + number, since
        elapsed = t - self.start
        if self.count == 1:
            return np.zeros_like(elapsed), elapsed
        number = np.clip(np.floor(elapsed / self.period), 0, self.count - 1)
        return number, elapsed - number * self.period

    def is_on(self, t: Tensor) -> Tensor:
        """1 while a pulse lasts, else 0."""
        if (operations := operations_for(t)) is not NUMPY:
            starts = self.start_of(np.arange(self.count * self.bursts))
            switches = np.column_stack([starts, starts + self.duration]).ravel()
            return operations.take(np.arange(len(switches) + 1.0) % 2, operations.rank(switches, t))
        _, since = self.latest_pulse(np.asarray(t, dtype=float))
        return np.asarray((since >= 0) & (since < self.duration), dtype=float)

    def time_on(self, t: Array) -> Array:
        """For how long it has been on by then."""
        number, since = self.latest_pulse(t)
        return np.asarray(np.clip(since, 0.0, self.duration) + number * min(self.duration, self.period))

    def pulses_before(self, end: float) -> int:
        if end <= self.start:
            return 0
        if self.bursts > 1:
            whole = self.envelope.pulses_before(end) - 1
            return whole * self.count + self.train.pulses_before(end - whole * self.burst_period)
        return 1 if self.count == 1 else min(self.count, math.ceil((end - self.start) / self.period))

    def switches(self, end: float) -> Array:
        """The times in (0, end) at which the source goes on or off."""
        return distinct(between(self.switches_within(0.0, end), 0.0, end), ROUNDING * end / 100)

    def switches_within(self, low: float, high: float) -> Array:
        first, last = max(self.pulses_before(low) - 1, 0), self.pulses_before(high)
        if last - first > MOST_FOLLOWED:
            raise InputError(
                f"{last - first:,} pulses would have to be followed one by one, and the limit is {MOST_FOLLOWED:,}. "
                "That is needed where their strength varies, beside a train of another period, or in nonlinear "
                "tissue. Give so fast a train as its mean power."
            )
        starts = self.start_of(np.arange(first, last))
        return np.concatenate([starts, starts + self.duration])

    def changes_within(self, low: float, high: float) -> Array:
        if self._has_many_bursts(low, high):
            return np.array([self.start, self.start + self.bursts * self.burst_period])
        if self.count <= LONG:
            return self.switches_within(low, high)
        return self.averaged()[0].switches_within(low, high)

    def period_within(self, low: float, high: float) -> float | None:
        burst, since = self.envelope.latest_pulse(np.array((low + high) / 2))
        if self._has_many_bursts(low, high):
            return self.burst_period if 0 < since < self.burst_period or 0 < burst < self.bursts - 1 else None
        return self.period if self.count > LONG and 0 < since < self.count * self.period else None

    @property
    def shortest_period(self) -> float:
        return self.period if self.count > LONG else self.burst_period if self.bursts > LONG else math.inf

    def _has_many_bursts(self, low: float, high: float) -> bool:
        return self.bursts > LONG and self.envelope.pulses_before(high) - self.envelope.pulses_before(low) > LONG
