"""The whole course of the temperature at some points, as polynomials on panels of time.

Peaks and doses come from this and not from the output samples, which may miss a pulse. A panel is an interval of
s = sqrt(time since the last switch), in which the response to a switch is smooth.
"""

from dataclasses import dataclass

import numpy as np

from heatspec.analysis.score import NO_CHANGE
from heatspec.discrete.rules import radau
from heatspec.model.arrays import Array
from heatspec.model.solution import Sampler

Panels = tuple[Array, Array, Array]  # the switch before each, and its range of s

RULE = radau(14)
_GROWTH = 3.5
_MOST_ROUNDS = 10
TIMES_PER_CALL = 2048


@dataclass(frozen=True, eq=False)
class History:
    origin: Array  # the switch before each panel
    low: Array  # the panel's range of s
    high: Array
    count: Array  # how many pulses of a long train the panel stands for
    values: Array  # degC (point, panel, node)
    initial: Array  # degC (point)

    def time_at(self, panel: np.ndarray, share: Array | float) -> Array:
        return np.asarray(self.origin[panel] + (self.low[panel] + share * (self.high - self.low)[panel]) ** 2)

    @property
    def roots(self) -> Array:
        """s at each node of each panel."""
        return np.asarray(self.low[:, None] + (self.high - self.low)[:, None] * RULE.nodes)

    @property
    def times(self) -> Array:
        return np.asarray(self.origin[:, None] + self.roots**2)

    @property
    def is_sampled(self) -> bool:
        """Whether some pulses of a long train stand for others."""
        return bool((self.count != 1).any())

    @property
    def last_panel(self) -> int:
        return int(np.argmax(self.origin + self.high**2))

    @property
    def final(self) -> Array:
        return self.values[:, self.last_panel, -1]

    def at_points(self, chosen: np.ndarray | slice) -> "History":
        return self.with_values(self.values[chosen], self.initial[chosen])

    def with_values(self, values: Array, initial: Array) -> "History":
        return History(self.origin, self.low, self.high, self.count, values, initial)


def bounds(values: Array) -> tuple[Array, Array]:
    """The least and the greatest on each panel: between its nodes it strays little from them."""
    by_node = np.moveaxis(values, -1, 0).copy()  # NumPy reduces a short last axis eight times as slowly
    lowest, highest = by_node.min(axis=0), by_node.max(axis=0)
    margin = 0.05 * (highest - lowest)
    return lowest - margin, highest + margin


def joined(parts: list[History]) -> History:
    if len(parts) == 1:
        return parts[0]
    panels = (np.concatenate([getattr(part, name) for part in parts]) for name in ("origin", "low", "high", "count"))
    origin, low, high, count = panels
    return History(origin, low, high, count, np.concatenate([part.values for part in parts], axis=1), parts[0].initial)


def graded_panels(starts: Array, lengths: Array, fewest: int) -> Panels:
    """Panels that crowd after each switch, down to the scale of the interval before it."""
    before = np.concatenate([lengths[-1:], lengths[:-1]])
    counts = fewest + (np.log(np.maximum(lengths / before, 1.0)) / (2 * np.log(_GROWTH))).astype(int)
    interval = np.repeat(np.arange(len(starts)), counts)
    from_end = np.repeat(np.cumsum(counts), counts) - 1 - np.arange(len(interval))
    high = np.sqrt(lengths)[interval] / _GROWTH**from_end
    return starts[interval], np.where(from_end == counts[interval] - 1, 0.0, high / _GROWTH), high


def resolve(sample: Sampler, panels: Panels, initial: Array, tolerance: float) -> History:
    """Splits the panels until their polynomials follow the temperature, relative to its largest change."""
    origin, low, high = panels
    parts, change, most = [], NO_CHANGE, 2000 + 8 * len(origin)
    for remaining in reversed(range(_MOST_ROUNDS)):
        t = origin[:, None] + (low[:, None] + (high - low)[:, None] * RULE.nodes) ** 2
        t[:, -1] *= 1 - 1e-15  # before the next switch, where a fixed boundary may jump
        flat = t.ravel()
        found = [sample(flat[top : top + TIMES_PER_CALL]).T for top in range(0, len(flat), TIMES_PER_CALL)]
        values = np.concatenate(found, axis=1).reshape(-1, *t.shape)
        change = max(change, float(np.abs(values[:, :, -1] - initial[:, None]).max()))
        # Just after a switch the coefficients fall slowly, and the error is nearly as large as the last of them.
        rough = RULE.roughness(values).max(axis=0) > 2 * tolerance * change + 1e-11
        if not (remaining and rough.any() and rough.sum() < most):
            parts.append(History(origin, low, high, np.ones(len(low)), values, initial))
            break
        kept = ~rough
        parts.append(History(origin[kept], low[kept], high[kept], np.ones(kept.sum()), values[:, kept], initial))
        origin, low, high = origin[rough], low[rough], high[rough]
        middle = np.where(low > 0, (low + high) / 2, high / _GROWTH)
        origin, low, high = np.tile(origin, 2), np.concatenate([low, middle]), np.concatenate([middle, high])
    return joined(parts)
