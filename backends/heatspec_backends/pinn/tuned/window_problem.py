"""What one window has to solve: a problem between two switches, from a given profile."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from heatspec.model.arrays import Array
from heatspec.model.cuts import samples
from heatspec.model.functions import Function
from heatspec.model.problem import Fixed, Problem, Source
from heatspec_backends.pinn.tuned.frozen import FrozenLayers
from heatspec_backends.pinn.tuned.heating import Influence, heating_rates
from heatspec_backends.pinn.tuned.lift import Lift
from heatspec_backends.pinn.tuned.piecewise import PiecewisePolynomial, fit_pieces


@dataclass(frozen=True, eq=False)
class WindowProblem:
    problem: Problem
    start: float
    span: float
    sources: tuple[Source, ...]  # those that are on
    influence: Influence
    frozen: FrozenLayers
    lifts: tuple[Lift, ...]

    def times(self, t: Array) -> Array:
        return _inside(self.start, self.span, t)

    def heat(self, x: Array, t: Array) -> Array:
        """W/m^3 from the sources, for x shaped (layers, points)."""
        heat = self.frozen.capacity * np.array([lift.heating(row) for lift, row in zip(self.lifts, x, strict=True)])
        x = self.frozen.inside(x)
        for source in self.sources:
            if source.profile.varies_in_time:
                heat += source.strength * (source.profile(x, self.times(t)) - source.profile(x, self.times(0 * t)))
        return np.asarray(heat)

    def surface_flux(self, t: Array) -> Array:
        return sum((source.strength * source.profile.at_surface(self.times(t)) for source in self.sources), 0 * t)


def _inside(start: float, span: float, t: Array) -> Array:
    """The problem's times, kept clear of the switches at both ends."""
    margin = min(1e-9 * span + 1e-13 * start, span / 2)
    return np.clip(start + t, start + margin, start + span - margin)


def initial_profiles(problem: Problem) -> tuple[PiecewisePolynomial, ...]:
    """So close to the initial state that even the briefest run changes more."""

    def fitted(initial: Function, top: float, bottom: float) -> PiecewisePolynomial:
        allowed = 1e-10 * float(np.ptp(initial(samples(initial, top, bottom))))
        return fit_pieces(initial, (top, bottom), initial.cuts(top, bottom), 3, lambda _: allowed)

    return tuple(map(fitted, problem.initial, problem.edges[:-1], problem.edges[1:]))


def pose_window(
    problem: Problem,
    start: float,
    span: float,
    profiles: Sequence[PiecewisePolynomial],
    influence: Influence = np.ones_like,
) -> WindowProblem:
    opening = float(_inside(start, span, np.zeros(1))[0])
    means = np.array([profile.integral() for profile in profiles]) / np.diff(problem.edges)
    frozen = FrozenLayers.at(problem, means, opening)
    sources = tuple(source for source in problem.sources if source.schedule.is_on(start + span / 2))
    heatings = heating_rates(problem, sources, opening, frozen, span, influence)
    steps = _edge_steps(problem, profiles, frozen, opening)
    lifts = []
    for index, (layer, profile) in enumerate(zip(problem.layers, profiles, strict=True)):
        # The slope over the depth that the heat will reach: the one at the very edge may be that of a thin skin.
        ends, length = profile.edges[[0, -1]], frozen.diffusion_length(span)[index, 0]
        inward = min(layer.thickness, length) * np.array([1, -1])
        slopes = (profile(ends + inward) - profile(ends)) / inward
        # The terms' heat, continued to 0 degC along the frozen sink.
        uniform = (problem.heat(layer, means[index]) + frozen.sink[index, 0] * means[index]) / frozen.capacity[index, 0]
        extension = np.array([2 * steps[index], slopes])  # a jump diffuses to half its size at once
        alpha, decay = frozen.diffusivity[index, 0], frozen.decay[index, 0]
        lifts.append(Lift(profile, heatings[index], extension, alpha, decay, uniform, bool(decay * span > 0.02)))
    return WindowProblem(problem, start, span, sources, influence, frozen, tuple(lifts))


def _edge_steps(problem: Problem, profiles: Sequence[PiecewisePolynomial], frozen: FrozenLayers, t: float) -> Array:
    """By how much each layer's edges jump at once: to a fixed end, or to the temperature of first contact."""
    before = np.array([profile(profile.edges[[0, -1]]) for profile in profiles])
    after = before.copy()
    effusivity = np.sqrt(frozen.conductivity * frozen.capacity)[:, 0]
    for upper in np.flatnonzero(frozen.resistance[1:, 0] == 0):
        meeting = np.average([before[upper, 1], before[upper + 1, 0]], weights=effusivity[upper : upper + 2])
        after[upper, 1] = after[upper + 1, 0] = meeting
    for corner, end in zip((0, -1), problem.boundaries, strict=True):
        if isinstance(end, Fixed):
            after[corner, corner] = end.temperature(t)
    return np.asarray(after - before)
