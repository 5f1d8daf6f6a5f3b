"""The peak, CEM43 and Arrhenius damage of a History. Doses are kept as logarithms, so that none overflows."""

import math
import sys

import numpy as np

from heatspec.analysis.history import RULE, History, bounds
from heatspec.analysis.quadrature import LogRate, Rows, log_integrals
from heatspec.model.arrays import Array
from heatspec.model.problem import Problem
from heatspec.model.terms.damage import LOG_NONE, Arrhenius

_LOG_LARGEST = math.log(sys.float_info.max) - 1
# By how much `graded_log_damage` lowers the logarithm of a dose that it makes up. Enough to keep the step that this
# leaves well away from the level, and little enough for a polynomial to bear it.
_MADE_UP = 5.0
CEM43_KINK = 43.0  # degC
_PANELS_AT_ONCE = 4000  # over all points. Their doses then stay in the cache, which halves the time.
_SCAN = (1 - np.cos(np.linspace(0, np.pi, 257)[1:])) / 2
_TO_SCAN = RULE.basis(_SCAN).T
_FIRST_NODE = int(np.searchsorted(_SCAN, RULE.nodes[0]))


def log_cem43(temperature: Array) -> Array:
    """R^(43 - T) minutes per minute, with R = 0.5 from 43 degC up and 0.25 below."""
    excess = temperature - CEM43_KINK
    return np.asarray(math.log(2) * (excess + np.minimum(excess, 0.0)) - math.log(60))


cem43_rate = LogRate(lambda temperature, point: log_cem43(temperature))


def damage_rate(problem: Problem, x: Array) -> LogRate:
    """At these depths. A layer without constants takes no damage."""
    return _by_layer([layer.damage for layer in problem.layers], problem.layer_of(x))


def _by_layer(laws: list[Arrhenius | None], layer: np.ndarray) -> LogRate:
    distinct = list(dict.fromkeys(laws))
    law_of = np.array([distinct.index(law) for law in laws])[layer]

    def rate(temperature: Array, point: np.ndarray) -> Array:
        rates = [law.log_rate(temperature) if law else np.full(temperature.shape, LOG_NONE) for law in distinct]
        return np.asarray(
            rates[0] if len(rates) == 1 else np.select([law_of[point] == n for n in range(len(rates))], rates)
        )

    return LogRate(rate, tuple(sorted({jump for law in distinct if law for jump in law.jumps})))


def graded_log_damage(problem: Problem, course: History, x: Array, level: float = 1.0) -> Array:
    """The logarithm of the damage over the level, for a search. It is exact from a hundredth of the level up.

    Tissue that stays below the onset takes no damage at all, which would show a search no way on. It is given a
    trace of what it would take without the onset.
    """
    found = log_dose(course, damage_rate(problem, x)) - math.log(level)
    laws = [layer.damage for layer in problem.layers]
    extended = [law and law.without_onset() for law in laws]
    if extended != laws and (low := found < -_MADE_UP).any():
        made_up = log_dose(course.at_points(low), _by_layer(extended, problem.layer_of(x[low]))) - math.log(level)
        found[low] = np.maximum(found[low], np.minimum(made_up, 0.0) - _MADE_UP)
    return found


def takes_damage(problem: Problem, x: Array) -> np.ndarray:
    return np.asarray(np.array([layer.damage is not None for layer in problem.layers])[problem.layer_of(x)])


def from_log(log_dose: Array) -> Array:
    """A dose past the largest number stays at that number, which JSON can hold."""
    return np.asarray(np.exp(np.minimum(log_dose, _LOG_LARGEST)))


def log_dose(history: History, rate: LogRate) -> Array:
    """At each point."""
    count, found = max(1, _PANELS_AT_ONCE // len(history.low)), []
    for first in range(0, len(history.values), count):
        rows = Rows.of(history.at_points(slice(first, first + count)))
        found.append(log_integrals(rows._replace(point=first + rows.point), rate, rows.point))
    return np.concatenate(found)


def peaks(history: History) -> tuple[Array, Array]:
    """The highest temperature at each point, t = 0 included, and when it is first reached."""
    highest = history.values.max(axis=(1, 2))
    point, panel = np.nonzero(bounds(history.values)[1] >= highest[:, None] - 1e-10)
    peak, share = np.empty((2, len(point)))
    for top in range(0, len(point), 4096):
        some = slice(top, top + 4096)
        peak[some], share[some] = _summits(history.values[point[some], panel[some]], history.low[panel[some]] == 0)
    time = history.time_at(panel, share)
    order = np.lexsort((time, -np.round(peak, 10), point))
    best = order[np.searchsorted(point[order], np.arange(len(highest)))]
    at_start = history.initial >= peak[best] - 1e-10
    return np.where(at_start, history.initial, peak[best]), np.where(at_start, 0.0, time[best])


def _summits(values: Array, follows_switch: np.ndarray) -> tuple[Array, Array]:
    """Each row's highest value and its place: a fine scan, then a parabola in the scan's even angle."""
    scan, rows = (values - values[:, -1:]) @ _TO_SCAN, np.arange(len(values))
    # Towards a switch the polynomial would extrapolate, and overshoot the end of the panel before.
    scan[follows_switch, :_FIRST_NODE] = scan[follows_switch, _FIRST_NODE, None] - 1e-10
    best = np.argmax(scan >= scan.max(axis=1, keepdims=True) - 1e-11, axis=1)
    inner = np.clip(best, 1, len(_SCAN) - 2)
    before, here, after = scan[rows, inner - 1], scan[rows, best], scan[rows, inner + 1]
    bend = before - 2 * here + after
    offset = (before - after) / np.where(
        (best == inner) & (~follows_switch | (best > _FIRST_NODE)) & (bend < -1e-13), 2 * bend, np.inf
    )
    share = (1 - np.cos(np.pi * (best + 1 + offset) / len(_SCAN))) / 2
    return values[:, -1] + here - (before - after) * offset / 4, share


def first_time_above(history: History, level: float) -> float | None:
    """When any point first passes the level."""
    if history.initial.max() > level:
        return 0.0
    near = np.flatnonzero(bounds(history.values)[1].max(axis=0) > level)
    for panel in near[np.argsort(history.time_at(near, np.zeros(len(near))))]:
        first = _FIRST_NODE if history.low[panel] == 0 else 0
        hottest = (history.values[:, panel] @ _TO_SCAN[:, first:]).max(axis=0)
        if hottest.max() > level:
            after = int(np.argmax(hottest > level))
            shares = np.linspace(_SCAN[max(first + after - 1, 0)], _SCAN[first + after], 65)
            hottest = (history.values[:, panel] @ RULE.basis(shares).T).max(axis=0)
            return float(history.time_at(panel, np.interp(level, np.maximum.accumulate(hottest), shares)))
    return None
