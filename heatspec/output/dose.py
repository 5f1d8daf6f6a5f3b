"""The heat of each source of the spec where its beam is highest, gathered from the Sources that it compiled to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatspec.discrete.rules import composite, lobatto
from heatspec.model.arrays import Array
from heatspec.model.problem import Problem, Source
from heatspec.model.schedule import Schedule
from heatspec.output.units import IRRADIANCE, LINE_POWER, POWER, Unit

# The units of a power, and the factor that `Geometry.area` leaves out.
_SHAPES = {"flat": (IRRADIANCE, 1.0), "cylinder": (LINE_POWER, 2 * math.pi), "sphere": (POWER, 4 * math.pi)}
_ZOOMS = 3  # around a peak in time; each narrows the span eightfold


@dataclass(frozen=True)
class AxialHeat:
    problem: Problem
    sources: tuple[Source, ...]  # of one origin, so they share their schedule and their incident beam

    @property
    def name(self) -> str:
        return f"source {self.sources[0].origin}"

    @property
    def schedule(self) -> Schedule:
        return self.sources[0].schedule

    @cached_property
    def is_at_surface(self) -> bool:
        return not self.heat(self.quadrature[0], self.strongest_time).any()

    @property
    def varies(self) -> bool:
        return any(source.profile.varies_in_time for source in self.sources)

    def heat(self, x: Array, t: float | Array) -> Array:
        """In W/m^3 while it is on."""
        return sum((_on_axis(each) * each.profile(x, t) for each in self.sources), np.zeros(np.broadcast(x, t).shape))

    @property
    def units(self) -> tuple[Unit, ...]:
        """Of what is absorbed: for each area of flat layers, for each length of a cylinder, and in all of a sphere."""
        return _SHAPES[self.problem.geometry.shape][0]

    def absorbed(self, t: Array) -> Array:
        """In the SI of `units`, over the whole depth while it is on."""
        (depths, weights), geometry = self.quadrature, self.problem.geometry
        weights = weights * geometry.area(depths)
        inside = [self.heat(depths, time) @ weights for time in (t if self.varies else t[:1])]
        at_surface = sum((_on_axis(each) * each.profile.at_surface(t) for each in self.sources), np.zeros(len(t)))
        return np.asarray(_SHAPES[geometry.shape][1] * (geometry.area(0.0) * at_surface + inside))

    @cached_property
    def strongest_time(self) -> float:
        if not self.varies:
            return 0.0
        source, times = self.sources[0], np.linspace(0.0, self.problem.end, 65)
        if source.levels:
            at, levels, _ = _levels_while_on(source, self.problem.end)
            times = np.append(times[self.schedule.is_on(times) > 0], at.flat[np.abs(levels).argmax()])
        return float(times[np.argmax(np.abs(self.absorbed(times)))])

    @cached_property
    def quadrature(self) -> tuple[Array, Array]:
        """Gauss points and weights over depth, crowded below each layer's top, where absorption may be steep."""
        edges = self.problem.edges
        shares = np.union1d(np.geomspace(1e-7, 1.0, 36), np.linspace(0.0, 1.0, 41))
        cuts = (edges[:-1, None] + np.diff(edges)[:, None] * shares).ravel()
        breaks = [source.profile.depth_breaks(self.problem.depth) for source in self.sources]
        points, weights = composite(np.unique(np.concatenate([cuts, *breaks])), 3)
        return points.ravel(), weights.ravel()


def axial_heats(problem: Problem) -> list[AxialHeat]:
    by_origin: dict[int, list[Source]] = {}
    for source in problem.sources:
        by_origin.setdefault(source.origin, []).append(source)
    return [AxialHeat(problem, tuple(sources)) for sources in by_origin.values()]


def where_highest(source: Source) -> str:
    """In words; nothing without a beam."""
    if source.beam is None:
        return ""
    return "where the beam is highest" if source.beam.incident.crest or source.pattern else "on the axis"


def strength_over_time(source: Source, end: float) -> tuple[float, float]:
    """Of the product of its levels, while it is on: the highest, and the integral in s."""
    if not source.levels:
        return 1.0, float(source.schedule.time_on(np.array(end)))
    t, levels, weights = _levels_while_on(source, end)
    integral, rivals = float((levels * weights).sum()), levels.max(axis=1) > 0.95 * abs(levels.max())
    t, found = t[rivals], levels[rivals]
    for _ in range(_ZOOMS if rivals.any() else 0):  # a formula may peak between those times
        around = np.take_along_axis(t, (found.argmax(axis=1)[:, None] + [-1, 1]).clip(0, t.shape[1] - 1), axis=1)
        t = np.linspace(around[:, 0], around[:, 1], 17, axis=1)
        found = math.prod((level(t) for level in source.levels), start=np.ones(t.shape))
    return float(found.max(initial=levels.max())), integral


def _levels_while_on(source: Source, end: float) -> tuple[Array, Array, Array]:
    """Times, the product of its levels at them, and their weights in an integral."""
    cuts = [np.array([0.0, end]), source.schedule.switches(end), *(level.cuts(0.0, end) for level in source.levels)]
    edges = np.unique(np.concatenate(cuts))
    rule, widths = lobatto(5 if len(edges) > 10_000 else 33), np.diff(edges)[:, None]
    t = edges[:-1, None] + widths * rule.nodes.clip(1e-9, 1 - 1e-9)  # an edge may be a jump
    is_on = source.schedule.is_on(edges[:-1, None] + widths / 2)
    return t, math.prod((level(t) for level in source.levels), start=is_on), widths * rule.weights


def _on_axis(source: Source) -> float:
    return source.strength * (float(source.beam(source.beam.incident.crest)) if source.beam else 1.0)
