"""The immutable, picklable problem: all that a backend sees. Its equation is in `heatspec.model.terms`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike

from heatspec.model.arrays import EMPTY, ROUNDING, Array, Indices, between, distinct
from heatspec.model.beams import Beam, Incident
from heatspec.model.budget import Budget
from heatspec.model.clocks import Clock
from heatspec.model.functions import ZERO, Constant, Function
from heatspec.model.geometry import Geometry
from heatspec.model.operations import Tensor
from heatspec.model.pattern import Pattern
from heatspec.model.profiles import Profile
from heatspec.model.schedule import Schedule
from heatspec.model.settings import FdSettings, PinnSettings
from heatspec.model.terms.boundaries import Boundary, Exchange, Fixed
from heatspec.model.terms.damage import Arrhenius
from heatspec.model.terms.perfusion import Perfusion
from heatspec.model.terms.storage import capacity
from heatspec.model.terms.tissue import Term, Tissue
from heatspec.model.terms.vaporisation import Vaporisation

__all__ = ["Boundary", "Exchange", "Fixed", "Layer", "Probe", "Problem", "Source"]


@dataclass(frozen=True, kw_only=True)
class Layer(Tissue):
    name: str
    thickness: float
    contact_resistance: float = 0.0  # to the layer above
    damage: Arrhenius | None = None  # its own, or else the spec's
    vaporisation: Vaporisation | None = None  # None where the spec says nothing, and 100 degC must not be passed


@dataclass(frozen=True)
class Source:
    """strength x profile(x, t) x beam(r), while the schedule is on. Without a beam, it is infinitely wide.

    Scattered light under a beam becomes several of these, all with the same `origin`.
    """

    profile: Profile
    strength: float = 1.0
    schedule: Schedule = field(default_factory=Schedule)
    beam: Beam | None = None
    origin: int = 0  # its place in the spec's list
    # These are only reported, since `strength` and `profile` hold them too.
    irradiance: float | None = None  # where the beam is highest, with `scale` and before `transmission`
    transmission: float = 1.0
    budget: Budget | None = None
    levels: tuple[Function, ...] = ()  # of time: factors on the irradiance
    pattern: Pattern | None = None  # where its beam lands, if not on the axis

    def heat(self, x: Tensor, t: Tensor) -> Tensor:
        """In W/m^3, where the beam is 1."""
        return self.strength * self.schedule.is_on(t) * self.profile(x, t)

    def surface_flux(self, t: Tensor) -> Tensor:
        """In W/m^2, likewise."""
        return self.strength * self.schedule.is_on(t) * self.profile.at_surface(t)

    def until(self, end: float) -> "Source":
        profile = self.profile.during(self.schedule, end)
        pattern = self.pattern and self.pattern.during(self.schedule.start, min(self.schedule.stop, end))
        is_same = profile is self.profile and pattern is self.pattern
        return self if is_same else replace(self, profile=profile, pattern=pattern)

    @cached_property
    def stop(self) -> float:
        """When it has stopped heating for good. Infinite if it never does."""
        return min(self.schedule.stop, self.profile.stop)


@dataclass(frozen=True)
class Probe:
    name: str
    depth: float
    radius: float = 0.0  # under a pattern, this is y
    z: float = 0.0  # under a pattern alone


@dataclass(frozen=True, eq=False)
class Problem:
    layers: tuple[Layer, ...]
    surface: Boundary
    deep: Boundary
    initial: tuple[Function, ...]  # of the depth below the surface; one per layer, as a contact may part them
    times: Array  # the samples: rising from 0, and the last is the end of the run
    probes: tuple[Probe, ...]
    terms: tuple[Term, ...]  # the heat that the tissue gains, apart from conduction and the sources
    sources: tuple[Source, ...] = ()
    starts_steady: bool = False  # `initial` is in balance with the boundary values of t = 0, the sources off
    watched: tuple[Probe, ...] = ()  # further points at which the error is controlled, as it is at the probes
    every_age: bool = False  # the error at each sample counts against the change by then, as a step response needs
    rim_width: float = np.inf  # what a mesh must resolve at a beam's rim, if that is less than its times ask for
    fd: FdSettings = field(default_factory=FdSettings)
    pinn: PinnSettings = field(default_factory=PinnSettings)
    geometry: Geometry = field(default_factory=Geometry)
    notes: tuple[str, ...] = ()  # the compiler's warnings, for the summary

    def __post_init__(self) -> None:
        object.__setattr__(self, "sources", tuple(source.until(self.end) for source in self.sources))

    @property
    def end(self) -> float:
        return float(self.times[-1])

    @cached_property
    def edges(self) -> Array:
        """The depths of the surface, the interfaces and the deep end."""
        return np.array(list(accumulate((layer.thickness for layer in self.layers), initial=0.0)))

    @property
    def depth(self) -> float:
        return float(self.edges[-1])

    @property
    def boundaries(self) -> tuple[Boundary, Boundary]:
        return self.surface, self.deep

    @property
    def has_beam(self) -> bool:
        return any(source.beam is not None for source in self.sources)

    @cached_property
    def patterns(self) -> list[tuple[Pattern, Incident]]:
        """Each with its beam. A problem that has any is three-dimensional."""
        return [(each.pattern, each.beam.incident) for each in self.distinct_sources if each.pattern and each.beam]

    @property
    def scans(self) -> list[tuple[Pattern, Incident]]:
        return [(pattern, beam) for pattern, beam in self.patterns if pattern.scan]

    @property
    def blood(self) -> Perfusion:
        return next(term for term in self.terms if isinstance(term, Perfusion))

    @property
    def vaporises(self) -> bool:
        return any(layer.vaporisation.heat for layer in self.layers if layer.vaporisation)

    @property
    def ablates(self) -> bool:
        return any(layer.vaporisation.removes for layer in self.layers if layer.vaporisation)

    @property
    def states(self) -> dict[str, Term]:
        """The terms that bring a state, by its name."""
        return {term.state: term for term in self.terms if term.state}

    @cached_property
    def has_linear_tissue(self) -> bool:
        return all(layer.is_linear and all(term.is_linear(layer) for term in self.terms) for layer in self.layers)

    @property
    def is_linear(self) -> bool:
        """Whether the temperature is linear in the sources. It is, even where h changes in time."""
        return self.has_linear_tissue and not self.vaporises and self.surface.is_linear and self.deep.is_linear

    def heat(self, tissue: Tissue, temperature: Tensor, **states: Tensor) -> Tensor:
        """What the terms give a tissue, in W/m^3."""
        return sum(term.heat(tissue, temperature, **states) for term in self.terms)

    def sink(self, tissue: Tissue, temperature: Tensor, **states: Tensor) -> Tensor:
        """How fast that falls as the temperature rises."""
        return sum(term.sink(tissue, temperature, **states) for term in self.terms)

    @cached_property
    def starts_even(self) -> bool:
        """At one temperature, at which no term heats or cools any layer."""
        first = self.initial[0]
        is_uniform = isinstance(first, Constant) and all(each == first for each in self.initial)
        return is_uniform and not any(self.heat(layer, first(0.0)) for layer in self.layers)

    @property
    def takes_damage(self) -> bool:
        return any(layer.damage for layer in self.layers)

    @cached_property
    def is_hottest_on_axis(self) -> bool:
        """So it is, at every depth and time, under beams that only heat and that weaken outwards."""
        return not self.patterns and all(
            source.strength >= 0 and source.beam.weakens_outwards and source.profile.only_heats
            for source in self.sources
            if source.beam
        )

    @property
    def source_error(self) -> float:
        """Of the sources' own heat, which a solver's error leaves out. It is a share of the change that they make."""
        return max((source.budget.error for source in self.sources if source.budget), default=0.0)

    @property
    def sources_stop(self) -> bool:
        return all(source.stop < np.inf for source in self.sources)

    @property
    def last_stop(self) -> float:
        """Of the sources that do stop, be that after the run."""
        return max((source.stop for source in self.sources if source.stop < np.inf), default=0.0)

    @cached_property
    def boundary_jumps(self) -> Array:
        """The breaks at which a boundary value jumps."""
        sides, jumps = self.breaks * [[1 - 1e-12], [1 + 1e-12]], np.zeros(len(self.breaks), dtype=bool)
        for function in (each for end in self.boundaries for each in end.functions if len(jumps)):
            before, after = function(sides)
            jumps |= np.abs(after - before) > 1e-6 * (1 + np.abs(before))
        return self.breaks[jumps]

    @cached_property
    def probe_depths(self) -> Array:
        return np.array([probe.depth for probe in self.probes])

    @cached_property
    def probe_radii(self) -> Array:
        return self.places_of(self.probes)[1]

    def places_of(self, points: Sequence[Probe]) -> tuple[Array, Array]:
        """Their depths, and their radii or, under a pattern, their places y + iz: what a solution is sampled at."""
        x, y, z = np.array([(point.depth, point.radius, point.z) for point in points]).reshape(-1, 3).T
        return x, y + 1j * z if self.patterns else y

    @cached_property
    def diffusivities(self) -> Array:
        """Of each layer, at the initial temperature of its middle."""
        found = []
        for layer, initial, top in zip(self.layers, self.initial, self.edges, strict=False):
            temperature = initial(top + layer.thickness / 2)
            found.append(float(layer.conductivity(temperature) / capacity(layer, temperature)))
        return np.array(found)

    @cached_property
    def breaks(self) -> Array:
        """The times in (0, end) at which a boundary value or a profile jumps or bends. Pulses are not among them."""
        found = [function.breaks(0.0, self.end) for end in self.boundaries for function in end.functions]
        found += [source.profile.time_breaks(self.end) for source in self.sources]
        return distinct(np.concatenate([EMPTY, *found]), ROUNDING * self.end)

    @cached_property
    def cuts(self) -> Array:
        """The breaks, and enough more that those values are close to polynomials between any two."""
        found = [function.cuts(0.0, self.end) for end in self.boundaries for function in end.functions]
        found += [source.profile.time_cuts(self.end) for source in self.sources]
        return distinct(np.concatenate([self.breaks, *found]), ROUNDING * self.end)

    @cached_property
    def break_edges(self) -> Array:
        """The start, the breaks and the end."""
        return np.concatenate([[0.0], self.breaks, [self.end]])

    @property
    def distinct_sources(self) -> list[Source]:
        """One for each source of the spec. The others of its origin share its schedule and its breaks."""
        return list({source.origin: source for source in reversed(self.sources)}.values())[::-1]

    @cached_property
    def schedules(self) -> tuple[Schedule, ...]:
        """The distinct ones."""
        return tuple(dict.fromkeys(source.schedule for source in self.sources))

    @property
    def clocks(self) -> tuple[Clock, ...]:
        return *self.schedules, *(pattern.scan for pattern, _ in self.patterns if pattern.scan)

    @cached_property
    def shortest_time(self) -> float:
        """The shortest pulse, pause, dwell of a scan, or span between two samples or two breaks."""
        spans = [float((self.times[1:] - self.times[:-1]).min()), self.end / 16]
        if len(self.breaks):
            spans.append(float(np.diff(self.breaks, prepend=0.0).min()))
        for schedule in self.schedules:
            spans += [schedule.duration, *schedule.pauses]
        spans += [beam.radius / each.scan.fastest for each, beam in self.scans if each.scan and each.scan.fastest]
        return min(spans)

    def switches(self) -> Array:
        """The breaks, and every time at which a source goes on or off or a scan turns. A long train makes this long."""
        found = [self.breaks, *(between(clock.switches_within(0.0, self.end), 0.0, self.end) for clock in self.clocks)]
        return distinct(np.concatenate(found), ROUNDING * self.end / 100)

    def is_at_rest(self, start: float, stop: float) -> bool:
        """Between two switches: whether a steady start, if it has lasted so far, goes on."""
        t = np.append(start + (stop - start) * np.linspace(1e-9, 1 - 1e-9, 33), between(self.cuts, start, stop))
        is_heated = any(each.strength and each.schedule.is_on((start + stop) / 2) for each in self.sources)
        is_driven = any(np.any(each(t) != each(0.0)) for end in self.boundaries for each in end.functions)
        return self.starts_steady and not (is_heated or is_driven)

    def layer_of(self, x: ArrayLike) -> Indices:
        """An interface belongs to the layer above it."""
        return np.asarray(np.searchsorted(self.edges[1:-1] + ROUNDING * self.depth, x))

    def initial_temperature(self, x: Array) -> Array:
        if all(initial is self.initial[0] for initial in self.initial):
            return np.asarray(self.initial[0](x))
        layer, temperature = self.layer_of(x), np.empty(x.shape)
        for index, initial in enumerate(self.initial):
            temperature[layer == index] = initial(x[layer == index])
        return temperature

    def until(self, end: float) -> "Problem":
        """The same with another end, and as many samples as it has or a hundred, whichever is fewer."""
        return replace(self, times=np.linspace(0.0, end, min(len(self.times), 101)))

    def homogeneous(self) -> "Problem":
        """For a linear problem: what its sources alone do, in tissue that rests at 0 degC."""
        return replace(
            self,
            terms=tuple(filter(None, (term.homogeneous() for term in self.terms))),
            surface=self.surface.homogeneous(),
            deep=self.deep.homogeneous(),
            initial=(ZERO,) * len(self.layers),
            starts_steady=True,
        )

    def with_sources_scaled(self, factor: float) -> "Problem":
        return replace(self, sources=tuple(replace(each, strength=factor * each.strength) for each in self.sources))
