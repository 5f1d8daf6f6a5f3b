"""The integral of a rate over panels of time. The rate may be steep in the temperature, and may jump."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from heatspec.analysis.history import RULE, History, bounds
from heatspec.model.arrays import Array

_TOLERANCE = 3e-5  # on an estimate that is some hundred times too large
_PARTS = 6
_MOST_DIVISIONS = 5
_SCAN = (1 - np.cos(np.linspace(0, np.pi, 129))) / 2
_TO_SCAN = RULE.basis(_SCAN).T
_INSIDE = 1e-11  # K: more than the rounding of a temperature


@dataclass(frozen=True)
class LogRate:
    """The logarithm of a dose per second, from temperatures and the number of the point that each row belongs to."""

    formula: Callable[[Array, np.ndarray], Array]
    jumps: tuple[float, ...] = ()  # the temperatures at which it does, rising

    def __call__(self, temperature: Array, point: np.ndarray) -> Array:
        return self.formula(temperature, point)


class Rows(NamedTuple):
    """Panels that each belong to one point, so that every point's can be divided in its own way."""

    point: np.ndarray
    origin: Array
    low: Array
    width: Array
    pulses: Array  # that it stands for
    values: Array  # (row, node)

    @classmethod
    def of(cls, history: History) -> "Rows":
        points, panels, nodes = history.values.shape
        shared = (np.tile(each, points) for each in (history.origin, history.low, history.high - history.low))
        origin, low, width = shared
        point = np.repeat(np.arange(points), panels)
        return cls(point, origin, low, width, np.tile(history.count, points), history.values.reshape(-1, nodes))

    def time_at(self, share: Array | float) -> Array:
        return np.asarray(self.origin + (self.low + share * self.width) ** 2)

    def chosen(self, rows: np.ndarray) -> "Rows":
        return Rows(*(each[rows] for each in self))

    def divided(self, parts: int) -> "Rows":
        """Each row's parts follow each other."""
        point, origin, low, width, pulses = (each.repeat(parts) for each in self[:-1])
        low = low + width / parts * np.tile(np.arange(parts), len(self.low))
        return Rows(point, origin, low, width / parts, pulses, (self.values @ _to_parts(parts)).reshape(len(low), -1))


def log_integrals(rows: Rows, rate: LogRate, group: np.ndarray) -> Array:
    """The logarithm of each group's dose. The groups are numbered from 0, and their rows follow each other.

    Rows are cut where the rate jumps. Those over which it is steep or bends are divided, on the polynomials alone.
    """
    groups = int(group[-1]) + 1
    for jump in rate.jumps:
        rows, parent = _cut(rows, jump)
        group = group[parent]
    total = np.zeros(groups)
    for division in range(_MOST_DIVISIONS + 1):
        log_rate = rate(_in_one_range(rows.values, rate.jumps), rows.point[:, None])
        if division == 0:
            top = np.maximum.reduceat(log_rate.ravel(), np.searchsorted(group, np.arange(groups)) * len(RULE.nodes))
        log_rate -= top[group, None]
        integrand = np.exp(np.clip(log_rate, -200.0, 600.0, out=log_rate), out=log_rate)
        integrand *= (2 * rows.pulses * rows.width)[:, None] * (rows.low[:, None] + rows.width[:, None] * RULE.nodes)
        parts = integrand @ RULE.weights
        estimate = total + np.bincount(group, parts, groups)
        rough = np.flatnonzero(RULE.roughness(integrand) > _TOLERANCE * estimate[group])
        if not len(rough):
            break
        parts[rough] = 0.0
        total += np.bincount(group, parts, groups)
        rows, group = rows.chosen(rough).divided(_PARTS), group[rough].repeat(_PARTS)
    return np.asarray(top + np.log(estimate + 1e-300))


def _cut(rows: Rows, level: float) -> tuple[Rows, np.ndarray]:
    """The rows in their order, cut wherever the temperature crosses the level, and the row that each comes from."""
    lowest, highest = bounds(rows.values)
    near = np.flatnonzero((lowest < level) & (highest > level))
    excess = rows.values[near] - level
    scan = excess @ _TO_SCAN
    row, step = np.nonzero((scan[:, 1:] >= 0) != (scan[:, :-1] >= 0))
    if not len(row):
        return rows, np.arange(len(rows.low))
    shares = _crossings(excess[row], _SCAN[step], _SCAN[step + 1], scan[row, step], scan[row, step + 1])
    cuts = np.bincount(near[row], minlength=len(rows.low))
    parent = np.repeat(np.arange(len(cuts)), cuts + 1)
    before = near[row] + np.arange(len(row))  # the part that ends at each crossing
    start, stop = np.zeros(len(parent)), np.ones(len(parent))
    stop[before] = start[before + 1] = shares
    parts, is_cut = rows.chosen(parent), cuts[parent] > 0
    nodes = start[is_cut, None] + (stop - start)[is_cut, None] * RULE.nodes
    parts.values[is_cut] = np.einsum("rnk,rk->rn", RULE.basis(nodes), parts.values[is_cut])
    return parts._replace(low=parts.low + start * parts.width, width=(stop - start) * parts.width), parent


def _crossings(values: Array, low: Array, high: Array, at_low: Array, at_high: Array) -> Array:
    """Where each row's polynomial is 0, by regula falsi. Each round gains two digits or more in so short a bracket."""
    for _ in range(4):
        share = low + (high - low) * at_low / (at_low - at_high)
        found = np.einsum("rk,rk->r", RULE.basis(share), values)
        is_low = (found >= 0) == (at_low >= 0)
        low, at_low = np.where(is_low, share, low), np.where(is_low, found, at_low)
        high, at_high = np.where(is_low, high, share), np.where(is_low, at_high, found)
    return share


def _in_one_range(values: Array, jumps: tuple[float, ...]) -> Array:
    """A row that was cut ends just on a jump, where it must take the rate of its own side."""
    if not jumps:
        return values
    limits = np.array([-np.inf, *jumps, np.inf])
    side = np.searchsorted(jumps, values @ RULE.weights, side="right")[:, None]
    return np.asarray(np.clip(values, limits[side] + _INSIDE, limits[side + 1] - _INSIDE))


@cache
def _to_parts(parts: int) -> Array:
    return RULE.basis(((np.arange(parts)[:, None] + RULE.nodes) / parts).ravel()).T
