"""The layers with their properties frozen, and how far a residual in the equations moves their temperature."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heatspec.model.arrays import Array
from heatspec.model.problem import Fixed, Problem
from heatspec.model.terms import conduction, storage

_FIXED_CONDUCTANCE = 1e30  # stands for infinity


class Impedances(NamedTuple):
    """The rise in K that a unit residual causes when it has lasted for a time. Each is shaped (layers, times)."""

    top: Array  # per W/m^2 at the layer's upper edge
    middle: Array
    bottom: Array
    volume: Array  # per W/m^3
    contact: Array  # per K of mismatch across the upper edge
    drains: Array  # for both edges, on a first axis: from -1 where it insulates to 1 where it holds the temperature


@dataclass(frozen=True, eq=False)
class FrozenLayers:
    """Each property is a column, with a row for each layer."""

    edges: Array
    conductivity: Array
    capacity: Array  # per volume
    sink: Array  # W/(m^3 K)
    resistance: Array  # to the layer above
    outer: Array  # the conductances of the surface and the deep end

    @classmethod
    def at(cls, problem: Problem, temperatures: Array, t: float) -> "FrozenLayers":
        """At a temperature for each layer, with the boundaries of time t."""
        rows = []
        for layer, at in zip(problem.layers, temperatures, strict=True):
            sink = max(problem.sink(layer.frozen(at), at), 0.0)  # heat that grows with T is left to the network
            rows.append((-conduction.flux(layer, at, 1.0), storage.capacity(layer, at), sink, layer.contact_resistance))
        outer = [
            _FIXED_CONDUCTANCE if isinstance(end, Fixed) else float(end.conductance(at, t))
            for end, at in zip(problem.boundaries, temperatures[[0, -1]], strict=True)
        ]
        conductivity, capacity, sink, resistance = np.array(rows, dtype=float).T[:, :, None]
        return cls(problem.edges, conductivity, capacity, sink, resistance, np.array(outer))

    @cached_property
    def thickness(self) -> Array:
        return np.diff(self.edges)[:, None]

    @cached_property
    def diffusivity(self) -> Array:
        return self.conductivity / self.capacity

    @cached_property
    def decay(self) -> Array:
        return self.sink / self.capacity

    def inside(self, x: Array) -> Array:
        """Depths shaped (layers, points), moved off the edges, so that each reads its own layer's source."""
        margin = 1e-9 * self.thickness
        return np.clip(x, self.edges[:-1, None] + margin, self.edges[1:, None] - margin)

    def diffusion_length(self, t: Array | float) -> Array:
        """sqrt(alpha t) in each layer, levelling off at sqrt(alpha / decay)."""
        return np.sqrt(self.diffusivity * t / (1 + self.decay * t))

    def impedances(self, t: Array) -> Impedances:
        """From the Laplace transform at s = 1 / t, in which each layer is a transmission line."""
        diffusion_length = self.diffusion_length(t)
        own = self.conductivity / diffusion_length
        half = np.tanh(self.thickness / diffusion_length / 2)

        def across_half(beyond: Array, layer: int | slice = slice(None)) -> Array:
            """The conductance through half a layer: Y (beyond + Y tanh) / (Y + beyond tanh), with Y its own."""
            return np.asarray(own[layer] * (beyond + own[layer] * half[layer]) / (own[layer] + beyond * half[layer]))

        def across(beyond: Array, layer: int, resistance: Array) -> Array:
            return 1 / (1 / across_half(across_half(beyond, layer), layer) + resistance)

        # The conductances that a layer sees beyond its upper and its lower edge.
        up, down = np.full(own.shape, self.outer[0]), np.full(own.shape, self.outer[1])
        for layer in range(1, len(own)):
            up[layer] = across(up[layer - 1], layer - 1, self.resistance[layer])
            down[-layer - 1] = across(down[-layer], -layer, self.resistance[-layer])
        middle_up, middle_down = across_half(up), across_half(down)
        top_down = across_half(middle_down)
        middle = 1 / (middle_up + middle_down)
        return Impedances(
            top=1 / (up + top_down),
            middle=middle,
            bottom=1 / (down + across_half(middle_up)),
            volume=middle * 2 * diffusion_length * half,
            contact=1 - self.resistance * up * top_down / (up + top_down),
            drains=(np.array([up, down]) - own) / (np.array([up, down]) + own),
        )
