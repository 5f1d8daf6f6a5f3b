"""The closed forms in time of a mode, da/dt = -rate a + force(t). Results are shaped (times, modes)."""

from dataclasses import replace

import numpy as np

from heatspec.discrete.rules import gauss
from heatspec.model.arrays import Array, distinct
from heatspec.model.schedule import Schedule

_MOST_STATES = 10_000_000
_SAME_PHASE = 4e-16  # of the time: the rounding of times that are whole cycles apart


def decay(spans: Array, rates: Array) -> Array:
    # The floor keeps products clear of subnormal numbers, which are very slow.
    exponent = np.multiply.outer(-spans, rates)
    return np.asarray(np.exp(np.maximum(exponent, -100.0, out=exponent), out=exponent))


def fall(spans: Array, rates: Array) -> Array:
    """exp(-rate span) - 1, to full precision."""
    exponent = np.multiply.outer(-spans, rates)
    return np.asarray(np.expm1(np.maximum(exponent, -100.0, out=exponent), out=exponent))


def pulse_response(schedule: Schedule, rates: Array, t: Array) -> Array:
    """Under a force of 1 while the schedule is on."""
    if schedule.bursts > 1:
        return _repeated(replace(schedule.train, start=0.0), schedule.envelope, rates, t)
    if schedule.count > 1:
        return _repeated(Schedule(duration=schedule.duration), schedule, rates, t)
    is_over = (since := t - schedule.start) >= schedule.duration
    response = np.empty((len(t), len(rates)))
    response[~is_over] = fall(np.maximum(since[~is_over], 0.0), rates) / -rates
    if schedule.duration < np.inf:
        whole = np.expm1(-schedule.duration * rates) / -rates
        response[is_over] = decay(since[is_over] - schedule.duration, rates) * whole
    return response


def _repeated(one: Schedule, cycles: Schedule, rates: Array, t: Array) -> Array:
    """To a pulse or a train in each of the cycles: the latest one's, and a geometric sum of those before."""
    number, since = cycles.latest_pulse(t)
    phases = distinct(since, _SAME_PHASE * t.max(initial=0.0))
    phase: np.ndarray | slice
    if 2 * len(phases) > len(t):  # too few are shared to pay for the copies
        phases, phase = since, slice(len(t))
    else:
        phase = np.searchsorted(phases, since, side="right") - 1
    latest = pulse_response(one, rates, np.append(phases, cycles.duration))
    left = latest[-1] * decay(np.maximum(phases + cycles.period - cycles.duration, 0.0), rates)
    response = geometric_sum(number, cycles.period, rates)
    response *= left[phase]
    response += latest[phase]
    return response


def geometric_sum(counts: Array, period: float, rates: Array) -> Array:
    """1 + exp(-rate period) + exp(-2 rate period) + ..., with so many terms."""
    own, which = np.unique(counts, return_inverse=True)
    return np.asarray((fall(own * period, rates) / np.expm1(-period * rates))[which])


def polynomial_response(spans: Array, rates: Array, count: int) -> Array:
    """At the end of each span, under the forces (t / span)^n for n below `count`. Shaped (times, n, modes)."""
    z, rule = np.multiply.outer(spans, rates), gauss(16)
    # The integral of s^n exp(-z (1 - s)) from 0 to 1: by parts, which loses digits for z < n, or else by quadrature.
    is_slow, moments = z < count, np.empty((count, *z.shape))
    fast = np.where(is_slow, count, z)
    moments[0] = -np.expm1(-np.minimum(fast, 100.0)) / fast
    for power in range(1, count):
        moments[power] = (1 - power * moments[power - 1]) / fast
    powers = rule.weights * rule.nodes ** np.arange(count)[:, None]
    moments[:, is_slow] = powers @ np.exp(np.multiply.outer(rule.nodes - 1, z[is_slow]))
    return np.asarray(spans[:, None, None] * moments.swapaxes(0, 1))


class StepFit:
    """The amplitudes a that make the sum of a (1 - exp(-rate age)) a step response, by weighted least squares."""

    def __init__(self, ages: Array, rates: Array, weights: Array) -> None:
        basis = weights[:, None] * -fall(ages, rates)
        self.weights, self._norms = weights, np.linalg.norm(basis, axis=0)
        self._left, self._sizes, self._right = np.linalg.svd(basis / self._norms, full_matrices=False)

    def rank(self, smallest: float) -> int:
        """How many singular values are over this share of the largest."""
        return int(np.count_nonzero(self._sizes > smallest * self._sizes[0]))

    def amplitudes(self, response: Array, rank: int) -> Array:
        """Turns a first axis of ages into one of rates.

        The two factors stay apart: their product would carry rounding errors that differ between processors.
        """
        projected = np.tensordot(self._left[:, :rank].T * self.weights, response, 1)
        return np.tensordot(self._right[:rank].T / self._sizes[:rank] / self._norms[:, None], projected, 1)


class Ramps:
    """The response to forces that are linear in time from each knot to the next."""

    def __init__(self, knots: Array, values: Array, slopes: Array, loads: Array, rates: Array, first: Array) -> None:
        """`values` and `slopes` are shaped (knot, load), `loads` (load, mode); `first` holds at the first knot."""
        self._knots, self._values, self._slopes, self._rates = knots, values, slopes, rates
        self._loads, self._is_ramped = (loads / -rates, loads / rates**2), bool(slopes.any())
        # Of a long log only every so many knots keep their state, and the others are worked out from those.
        self._stride = stride = 1 + len(knots) * len(rates) // _MOST_STATES
        self._states = np.empty((1 + (len(knots) - 1) // stride, len(rates)))
        self._states[0] = first
        for top in range(0, len(self._states) - 1, 256):
            starts = stride * np.arange(top, min(top + 256, len(self._states) - 1))
            added: Array | float = 0.0
            for step in range(stride):
                added = self._advanced(added, starts + step, knots[starts + step + 1])
            for index, (kept, own) in enumerate(
                zip(decay(knots[starts + stride] - knots[starts], rates), np.asarray(added), strict=True), top
            ):
                self._states[index + 1] = kept * self._states[index] + own

    def __call__(self, t: Array) -> Array:
        interval = np.searchsorted(self._knots[1:], t, side="right")
        if self._stride == 1:
            return self._advanced(self._states[interval], interval, t)
        blocks, block = np.unique(interval // self._stride, return_inverse=True)
        states, at_knots = self._states[blocks], np.empty((len(t), len(self._rates)))
        for step in range(int((within := interval % self._stride).max(initial=0)) + 1):
            if step:
                knots = np.minimum(blocks * self._stride + step, len(self._knots) - 1)
                states = self._advanced(states, knots - 1, self._knots[knots])
            at_knots[within == step] = states[block[within == step]]
        return self._advanced(at_knots, interval, t)

    def _advanced(self, states: Array | float, interval: np.ndarray, t: Array) -> Array:
        """From their values at the start of these intervals."""
        spans, row = np.maximum(t - self._knots[interval], 0.0), slice(None)
        if len(spans) > 64:  # a logger's rows are evenly spaced, to rounding
            mantissas, exponents = np.frexp(spans)
            spans, row = np.unique(np.ldexp(np.round(mantissas, 11), exponents), return_inverse=True)  # type: ignore[assignment]
        fallen = fall(spans, self._rates)
        found = self._values[interval] @ self._loads[0]
        found += states
        found *= fallen[row]
        found += states
        if self._is_ramped:
            z = np.multiply.outer(spans, self._rates)
            # z + expm1(-z) cancels for a small z, where its series takes over.
            lag, is_small = z + fallen, z < 1e-3
            lag[is_small] = (z := z[is_small]) * z * (1 / 2 - z * (1 / 6 - z / 24))
            found += lag[row] * (self._slopes[interval] @ self._loads[1])
        return np.asarray(found)
