"""The equations of one Radau IIA step, and their solution by a simplified Newton's method."""

import math
from functools import cache, partial

import numpy as np

from heatspec.errors import UnphysicalError
from heatspec.model.arrays import EMPTY, Array
from heatspec.model.schedule import Schedule
from heatspec_backends.fd.space import Space
from heatspec_backends.fd.stages import Banded, Condensed
from heatspec_backends.fd.stepped import collocation

_MOST_ITERATIONS = 40
_SAME = 0.05  # K, over which a property changes too little to slow the iterations

_is_near = partial(math.isclose, rel_tol=1e-3)


@cache
def _decoupling(stages: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """In its eigenvectors the stages uncouple. They come in conjugate pairs, so half of them are enough."""
    values, vectors = np.linalg.eig(collocation(stages).derivative[1:, 1:])
    upper = values.imag > 0
    return values[upper], np.linalg.inv(vectors)[upper], 2 * vectors[:, upper]


class RadauStep:
    """Values are shaped (time node, radial node, depth node); the first time node is the step's start."""

    def __init__(self, space: Space, count: int) -> None:
        problem, self._balance = space.problem, space.balance
        self._space, self.rule = space, collocation(count)
        self._shifts, self._uncouple, self._couple = _decoupling(count)
        self.shape = (space.columns, space.grid.size)
        self._fixed_nodes = [node for node, _ in self._balance.fixed]
        self._varying = [(each, space.radial_load(each)) for each in problem.sources if each.profile.varies_in_time]
        self._pulsed: dict[Schedule, Array] = {}
        for source in problem.sources:
            if not source.profile.varies_in_time:
                load = space.radial_load(source) * space.depth_load(source.profile)
                self._pulsed[source.schedule] = self._pulsed.get(source.schedule, 0.0) + load
        # A steady start is in balance by definition; what this grid makes of it is no source.
        self._offset = -self._balance.net(space.initial, 0.0) if problem.starts_steady else np.zeros(space.grid.size)
        self._heat = self._offset
        # The terms' states at the start of the step, and at the stages of the last one that was solved.
        self.states = {name: np.zeros((self.shape[0], *space.grid.index.shape)) for name in problem.states}
        self._stage_states: dict[str, Array] = {}
        self._integral = np.linalg.inv(self.rule.derivative[1:, 1:]) if self.states else EMPTY
        # What the last system was for.
        self._span, self._temperature = 0.0, EMPTY
        self._ends: list[float] = []

    def accept(self) -> None:
        """The next step starts where the last one that was solved has ended."""
        self.states = {name: values[-1] for name, values in self._stage_states.items()}

    def switch_sources(self, t: float) -> None:
        """Sets the pulsed sources as they are at this time, until the next call."""
        self._heat = sum((load for schedule, load in self._pulsed.items() if schedule.is_on(t)), self._offset)

    def solve(self, values: Array, start: float, stop: float, tolerance: float, once: bool = False) -> bool:
        """Improves the guess in place, and says whether it converged."""
        balance, radial, span = self._balance, self._space.radial, stop - start
        # The ends stay inside the step, as a boundary value may jump there.
        t = (start + span * self.rule.nodes).clip(start * (1 + 4e-16), stop * (1 - 4e-16))[:, None]
        for node, end in balance.fixed:
            values[:, :, node] = end.temperature(t)
        t, stages = t[1:], values[1:]
        net, heat = balance.net_at(t), self._heat_at(t[:, 0])
        slopes = self.rule.derivative[1:, 1:] / span
        middle, states = len(stages) // 2, self._integrated(stages, span, None)
        at_middle = {name: each[middle] for name, each in states.items()}
        system = self._system_at(stages[middle], float(t[middle, 0]), span, at_middle)
        previous = np.inf
        for iteration in range(_MOST_ITERATIONS):
            warming = (slopes @ (stages - values[0]).reshape(len(stages), -1)).reshape(stages.shape)
            imbalance = net(stages, **states) + heat - balance.capacity(stages, **states) * warming
            if radial:
                imbalance += radial.gain(stages, balance.lateral_conductance(stages, **states))
            imbalance[..., self._fixed_nodes] = 0.0
            correction = self._correction(system, imbalance)
            size = float(np.abs(correction).max())
            if not np.isfinite(size):
                self._check_boundaries(t)
                return False
            stages += correction
            self._stage_states = states = self._integrated(stages, span, states)
            rate = size / previous if iteration else 0.5
            if once or size * min(1.0, 2 * rate) <= tolerance * max(0.1, 1 - rate):
                return True
            # Under a beam the matrix is only near the true one however short the step is, so patience pays.
            if iteration >= 2 and rate > (0.95 if radial else 0.6):
                return False
            previous = size
        return False

    def _integrated(self, stages: Array, span: float, guess: dict[str, Array] | None) -> dict[str, Array]:
        """The states at the stages, by the same collocation. They follow the temperatures, iteration by iteration."""
        if not self.states:
            return {}
        guess = guess or {name: np.broadcast_to(each, (len(stages), *each.shape)) for name, each in self.states.items()}
        rates = self._balance.rates(stages, **guess)
        # Where a rate climbs steeply its polynomial dips below zero, which would take the state back.
        gains = {name: span * np.tensordot(self._integral, rate, 1) for name, rate in rates.items()}
        floors = {name: np.minimum(span * rate.min(axis=0), 0.0) for name, rate in rates.items()}
        return {name: start + np.maximum(gains[name], floors[name]) for name, start in self.states.items()}

    def _heat_at(self, t: Array) -> Array:
        heat = self._heat
        for source, across in self._varying:
            if source.schedule.is_on(t[len(t) // 2]):
                heat = heat + across * self._space.depth_load(source.profile, t)[:, None]
        return heat

    def _system_at(self, temperature: Array, t: float, span: float, states: dict[str, Array]) -> Banded | Condensed:
        """The last one serves again for a step that is as long and much the same, as a log's rows are."""
        is_alike = abs(span - self._span) < 1e-6 * span and not states
        ends = [float(end.conductance(0.0, t)) for _, end in self._balance.exchanges] if is_alike else []
        if not (
            is_alike
            and all(map(_is_near, ends, self._ends or [math.nan]))
            and np.abs(temperature - self._temperature).max() < _SAME
        ):
            kind = Condensed if self._space.radial else Banded
            self._system = kind(self._space, self._shifts / span, temperature, t, **states)
            self._span, self._ends, self._temperature = span, ends, temperature.copy()
        return self._system

    def _correction(self, system: Banded | Condensed, imbalance: Array) -> Array:
        radial = self._space.radial
        if radial:
            imbalance = radial.modes.from_nodes @ imbalance
        uncoupled = self._uncouple @ imbalance.reshape(len(imbalance), -1)
        solved = system.solve(uncoupled.reshape(-1, *self.shape)).reshape(uncoupled.shape)
        correction = (self._couple @ solved).real.reshape(imbalance.shape)
        return np.asarray(radial.modes.to_nodes @ correction if radial else correction)

    def _check_boundaries(self, t: Array) -> None:
        for name, end in zip(("surface", "deep"), self._space.problem.boundaries, strict=True):
            for function in end.functions:
                if not (finite := np.isfinite(function(t))).all():
                    raise UnphysicalError(f"a value of the {name} boundary is not finite at t = {t[~finite][0]:.5g} s")
