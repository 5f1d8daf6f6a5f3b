"""Where and when to look: the spans of depth and time in which something happens, and points that resolve it."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from matplotlib.axes import Axes

from heatspec.model.arrays import Array, between, evenly
from heatspec.model.problem import Problem
from heatspec.model.schedule import Schedule
from heatspec.output.report.style import MUTED, label, log_scale, time_unit
from heatspec.output.units import LENGTH, TIME, Unit, quantity, unit_for

_COUNTABLE_PULSES = 40  # more than this blur into a band
_FEW_SCHEDULES = 4  # among more, no one pulse tells much
_MARKS_PER_POINT = 6
_MOST_INTERFACES = 40
_LETTER, _LINE = 0.068, 0.15  # inches, of a layer's name
_VISIBLE = 0.03  # the share of the largest value, or of an axis, below which little can be seen


@dataclass(frozen=True)
class Span:
    """Points along an axis, in SI, and how they are shown."""

    name: str
    points: Array
    unit: Unit
    origin: float = 0.0
    logarithmic: bool = False

    def shown(self, values: Array | float | None = None) -> Array:
        return np.asarray(((self.points if values is None else values) - self.origin) / self.unit.size)

    def set_on(self, axes: Axes, which: Literal["x", "y"] = "x") -> None:
        """On the y axis it runs downwards, as depth does."""
        first, last = self.shown()[[0, -1]]
        limits = (first, last) if which == "x" else (last, first)
        if self.logarithmic:  # a time, over so many decades that each tick needs a unit of its own
            log_scale(axes, which, lambda value: quantity(value * self.unit.size, TIME))
        title = self.name if self.logarithmic else f"{self.name} ({self.unit.name})"
        axes.set(**{f"{which}label": title, f"{which}lim": limits})


def active_range(at: Array, values: Array, visible: float = _VISIBLE) -> tuple[float, float]:
    """The part of the rising points in which the values are visible. A long, low tail does not dwarf their peak."""
    size = np.nan_to_num(np.abs(values))

    def around(share: float, widths: float) -> tuple[float, float]:
        above = np.flatnonzero(size >= share * size.max())
        low, high = at[max(above[0] - 1, 0)], at[min(above[-1] + 1, len(at) - 1)]
        return low - widths * (high - low), high + widths * (high - low)

    # The visible part with 30 % to spare, but no more than five widths of the peak on each side.
    (first, last), (before_peak, after_peak) = around(visible, 0.3), around(0.3, 5.0)
    low, high = max(first, before_peak), min(last, after_peak)
    near = 0.25 * (high - low)
    return at[0] if low - at[0] < near else low, at[-1] if at[-1] - high < near else high


def depth_span(problem: Problem, low: float, high: float, count: int = 120) -> Span:
    """With points on both sides of each interface, where the slope or the value may jump."""
    edges = between(problem.edges, low, high)
    points = np.union1d(np.linspace(low, high, count), np.concatenate([edges, edges + 1e-7 * (high - low)]))
    geometry = problem.geometry
    name = "radius" if geometry.has_centre else "distance from the wall" if geometry.is_curved else "depth"
    return Span(name, points, unit_for(high, LENGTH))


def depth_note(problem: Problem, depths: Span) -> str:
    """A sentence for the caption, where a plot does not show the whole depth."""
    low, high = depths.points[[0, -1]]
    if high - low > 0.99 * problem.depth:
        return ""
    part = f"{quantity(low, LENGTH, 3)} to" if low else "the first" if problem.geometry.is_curved else "the top"
    return f" Shown: {part} {quantity(high, LENGTH, 3)} of {quantity(problem.depth, LENGTH)}."


def whole_run(problem: Problem, count: int = 160) -> Span:
    """Even times, and times crowded after each switch. Of a long train, an even choice of its pulses."""
    switches = [np.zeros(1), thinned(problem.breaks, 200)]
    for schedule in problem.schedules:
        starts = _pulse_starts(schedule, problem.end, count)
        switches += [starts, starts + schedule.duration]
    marks = np.unique(np.minimum(np.concatenate([*switches, [problem.end]]), problem.end))
    marks = evenly(marks, _MARKS_PER_POINT * max(count, 2))
    shares = np.linspace(0.0, 1.0, int(np.clip(4 * count // len(marks), 2, 24)))[:-1] ** 3
    crowded = marks[:-1, None] + np.diff(marks)[:, None] * shares
    return Span("time", np.union1d(crowded, np.linspace(0.0, problem.end, count)), time_unit(problem.end))


def first_pulse(problem: Problem) -> Span | None:
    """A logarithmic close-up of the shortest pulse and of the cooling after it, where the whole run hides it."""
    pulsed = [schedule for schedule in problem.schedules if schedule.pulses_before(problem.end)]
    shortest = min(pulsed, key=lambda schedule: schedule.duration, default=None)
    if shortest is None or len(pulsed) > _FEW_SCHEDULES or shortest.duration > _VISIBLE * problem.end:
        return None
    start, duration = shortest.start, shortest.duration
    length = min(problem.end - start, shortest.period if shortest.count > 1 else np.inf)
    duration = min(duration, length)
    since = np.union1d(np.geomspace(duration / 30, length, 140), duration * (1 + np.array([-1e-6, 0.0])))
    name = (
        "time into the first pulse" if shortest.count > 1 else "time from the start of the pulse" if start else "time"
    )
    return Span(name, start + since, unit_for(duration, TIME), start, logarithmic=True)


def strobed(problem: Problem, train: Schedule, since_start: float) -> Span:
    """The whole run, but during the train only the same moment of some of its pulses."""
    times = whole_run(problem, 100)
    if is_long_train(train.envelope, problem.end):  # the last pulse of each burst stands for it
        train = Schedule(train.start_of(train.count - 1), train.duration, train.burst_period, train.bursts)
    moments = np.minimum(_pulse_starts(train, problem.end, 100) + since_start, problem.end)
    outside = (times.points <= train.start) | (train.envelope.is_on(times.points) == 0)
    return replace(times, points=np.union1d(moments, times.points[outside]))


def is_long_train(schedule: Schedule, end: float) -> bool:
    return schedule.pulses_before(end) > _COUNTABLE_PULSES


def longest_train(problem: Problem) -> Schedule | None:
    """The schedule with the most pulses, if they are too many to tell apart."""
    trains = [schedule for schedule in problem.schedules if is_long_train(schedule, problem.end)]
    return max(trains, key=lambda schedule: schedule.pulses_before(problem.end), default=None)


def mark_layers(
    axes: Axes, problem: Problem, depths: Span, which: Literal["x", "y"] = "x", ink: str = MUTED, named: bool = True
) -> None:
    """Draws the interfaces, and names each layer that has the room, the thickest first."""
    low, high = depths.points[[0, -1]]
    if len(edges := between(problem.edges, low, high)) > _MOST_INTERFACES or len(problem.layers) == 1:
        return
    rule = axes.axvline if which == "x" else axes.axhline
    for edge in edges:
        rule(float(depths.shown(edge)), color=ink, linewidth=0.7, linestyle=(0, (4, 3)), alpha=0.8)
    bounds = (np.clip(problem.edges, low, high) - low) / (high - low)
    inches = (axes.bbox.width if which == "x" else axes.bbox.height) / axes.figure.dpi
    taken: list[tuple[float, float]] = []  # the middle and half the size of each name, as shares of the axis
    for at in np.argsort(-np.diff(bounds))[: (len(edges) + 1) * named]:
        name, middle = label(problem.layers[at].name), (bounds[at] + bounds[at + 1]) / 2
        half = (_LETTER * (len(name) + 1) if which == "x" else _LINE) / inches / 2
        if which == "y" and bounds[at + 1] - bounds[at] < 2 * half:  # an interface would strike it through
            continue
        is_clear = middle > 0.8 * half  # of the other axis's numbers
        if is_clear and all(abs(middle - other) > half + size for other, size in taken):
            taken.append((middle, half))
            x, y, ha, va = (middle, 1.01, "center", "bottom") if which == "x" else (0.99, 1 - middle, "right", "center")
            axes.text(x, y, name, {"color": ink, "fontsize": 8}, ha=ha, va=va, transform=axes.transAxes)


def _pulse_starts(schedule: Schedule, end: float, most: int) -> Array:
    """An even choice, and the first and the last of each of a few bursts."""
    pulses = schedule.pulses_before(end)
    firsts = schedule.count * np.arange(1, schedule.bursts if schedule.bursts <= _COUNTABLE_PULSES else 0)
    chosen = np.union1d(np.round(np.linspace(0, pulses - 1, min(pulses, most))), [firsts, firsts - 1])
    return np.asarray(schedule.start_of(chosen[chosen < pulses]))


def thinned(values: Array, most: int) -> Array:
    """Every n-th value, so that no more than `most` are left."""
    return values[:: len(values) // most + 1]
