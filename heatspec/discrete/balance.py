"""The terms of the equation, integrated against each node's polynomial: each node's heat, sources aside."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from heatspec.discrete.grid import Grid
from heatspec.model.arrays import Array
from heatspec.model.functions import Constant, Function
from heatspec.model.operations import Tensor
from heatspec.model.problem import Exchange, Fixed, Problem
from heatspec.model.terms import conduction, storage
from heatspec.model.terms.tissue import across_layers

# The properties that need not be positive: the least value of each, and how a message names one that is less.
_LEAST = {"perfusion": (0.0, "negative"), "damage": (0.0, "negative"), "metabolic_heat": (-np.inf, "infinite")}
_POSITIVE = (np.finfo(float).tiny, "zero, negative")


@dataclass
class OutOfRange(Exception):
    """A property was not physical at a temperature that was tried."""

    layer: str
    name: str
    temperature: float

    def __str__(self) -> str:
        fault = _LEAST.get(self.name, _POSITIVE)[1]
        return (
            f"the {self.name} of layer '{self.layer}' is {fault} or not a number at {self.temperature:.5g} degC. "
            "Give it a form that holds over all the temperatures reached"
        )


class Blocks(Protocol):
    """A grid whose local values have its blocks on the last axis but one."""

    problem: Problem
    blocks_of_layer: list[slice]

    def per_block(self, of_layers: Iterable[float]) -> Array: ...


class LayeredProperty(Function):
    """One property of every layer, from local temperatures to local values. Raises OutOfRange."""

    def __init__(self, grid: Blocks, name: str, functions: list[Function]) -> None:
        self._name, self._least = name, _LEAST.get(name, _POSITIVE)[0]
        self._constants = grid.per_block(each.value if isinstance(each, Constant) else 0.0 for each in functions)
        self._varying = [
            (layer.name, blocks, function)
            for layer, blocks, function in zip(grid.problem.layers, grid.blocks_of_layer, functions, strict=True)
            if not isinstance(function, Constant)
        ]

    def __call__(self, local: Tensor, /, **states: Tensor) -> Tensor:
        values = np.empty(local.shape)
        values[:] = self._constants
        for layer, blocks, function in self._varying:
            own = {name: state[..., blocks, :] for name, state in states.items()}
            found = values[..., blocks, :] = function(local[..., blocks, :], **own)
            if not (valid := (found >= self._least) & np.isfinite(found)).all():
                raise OutOfRange(layer, self._name, float(local[..., blocks, :][~valid][0]))
        return values


@dataclass(frozen=True)
class _PerMember(Function):
    """One property of several members, whose axis is the last before the local ones."""

    functions: tuple[Function, ...]

    def __call__(self, local: Tensor, /, **states: Tensor) -> Tensor:
        values = np.empty(local.shape)
        for member, function in enumerate(self.functions):
            own = {name: state[..., member, :, :] for name, state in states.items()}
            values[..., member, :, :] = function(local[..., member, :, :], **own)
        return values


class Balance:
    """Temperatures are nodal and states are local, and both may have leading axes."""

    def __init__(self, grid: Grid) -> None:
        self.grid, self._problem = grid, grid.problem
        self._tissue = across_layers(grid.problem.layers, grid.per_block, partial(LayeredProperty, grid))
        ends = list(zip((0, grid.size - 1), grid.problem.boundaries, strict=True))
        self.fixed = [(node, end) for node, end in ends if isinstance(end, Fixed)]
        self.exchanges = [(node, end) for node, end in ends if isinstance(end, Exchange) and end.fluxes]
        self._conduction: Array | None = None
        self._capacity: Array | None = None
        self._sink: Array | None = None

    @classmethod
    def side_by_side(cls, members: Sequence["Balance"]) -> "Balance":
        """Of problems that differ in perfusion alone. Its temperatures end in the axes (member, node)."""
        balance, perfusion = cls(members[0].grid), _PerMember(tuple(each._tissue.perfusion for each in members))
        balance._tissue = replace(balance._tissue, perfusion=perfusion)
        return balance

    def initial(self) -> Array:
        """The problem's initial state; a node on a jump takes the mean that keeps the energy."""
        grid = self.grid
        local = np.empty(grid.index.shape)
        for blocks, initial in zip(grid.blocks_of_layer, grid.problem.initial, strict=True):
            local[blocks] = initial(grid.depths[blocks])
        weights = grid.weights * storage.capacity(self._tissue, local)
        weights[0, 0] = 1.0  # the first node has no other side, and at a centre no volume
        return np.asarray(local[0, 0] + grid.assemble(weights * (local - local[0, 0])) / grid.assemble(weights))

    def capacity(self, temperature: Array, **states: Array) -> Array:
        if self._capacity is None or not isinstance(self._tissue.specific_heat, Constant):
            per_volume = storage.capacity(self._tissue, self._local(temperature), **states)
            self._capacity = self.grid.assemble(self.grid.weights * per_volume)
        return self._capacity

    def lateral_conductance(self, temperature: Array, **states: Array) -> Array:
        """The conductivity times each node's share of the depth."""
        return self.grid.assemble(self.grid.weights * self._tissue.conductivity(self._local(temperature), **states))

    def rates(self, temperature: Array, **states: Array) -> dict[str, Array]:
        """Of the states."""
        terms = self._problem.states.items()
        return {name: term.rate(self._tissue, self._local(temperature), **states) for name, term in terms}

    def gain(self, temperature: Array, **states: Array) -> Array:
        """The heat that each node gains, the boundaries aside."""
        grid, local, derivative = self.grid, self._local(temperature), self.grid.rule.derivative
        # Differences first: in a thin block, 37 degC times the stencil's rounding would be a source of heat.
        slopes = ((local - local[..., :1]).reshape(-1, grid.degree + 1) @ derivative.T).reshape(local.shape)
        flux = conduction.flux(self._tissue, local, slopes * grid.flux_weights, **states)
        conducted = (flux.reshape(-1, grid.degree + 1) @ derivative).reshape(local.shape)
        gain = grid.assemble(grid.weights * self._problem.heat(self._tissue, local, **states) + conducted)
        for below, conductance in grid.contacts:
            across = conductance * (temperature[..., below - 1] - temperature[..., below])
            gain[..., below - 1] -= across
            gain[..., below] += across
        return gain

    def net(self, temperature: Array, t: Array | float, **states: Array) -> Array:
        """The gain with the boundaries' inflow."""
        return self.net_at(t)(temperature, **states)

    def net_at(self, t: Array | float) -> Callable[..., Array]:
        """`net` for an iteration, which then reads the boundaries' values once."""
        fluxes = [(node, flux.formula, flux.values_at(t)) for node, end in self.exchanges for flux in end.fluxes]

        def net(temperature: Array, **states: Array) -> Array:
            gain = self.gain(temperature, **states)
            for node, formula, values in fluxes:
                gain[..., node] += self.grid.end_areas[node] * formula(temperature[..., node], *values)
            return gain

        return net

    def stiffness(self, temperature: Array, t: float, **states: Array) -> Array:
        """Minus the derivative of `net`, as a band. Over leading axes, it takes the middle of each range."""
        grid, local = self.grid, self._local(temperature)
        if self._conduction is None or not isinstance(self._tissue.conductivity, Constant):
            self._conduction = grid.conduction(midrange(self._tissue.conductivity(local, **states), 2))
        if self._sink is None or not self._has_linear_terms:
            self._sink = grid.assemble(midrange(grid.weights * self._problem.sink(self._tissue, local, **states), 2))
        band = self._conduction.copy()
        band[grid.degree] += self._sink
        for node, end in self.exchanges:
            band[grid.degree, node] += grid.end_areas[node] * midrange(end.conductance(temperature[..., node], t), 0)
        return band

    def by_block(self, temperature: Array, **states: Array) -> list[Array]:
        """The conductivity, the capacity and the sink per volume: the middle of the range of each in each block."""
        tissue, local = self._tissue, self._local(temperature)
        properties = tissue.conductivity, partial(storage.capacity, tissue), partial(self._problem.sink, tissue)
        found = (np.broadcast_to(each(local, **states), local.shape) for each in properties)
        return [midrange(np.moveaxis(each, -2, -1), 1) for each in found]

    def coupling(self, band: Array, node: int) -> Array:
        """The heat that each node gains per kelvin at this one: minus a column of the stiffness."""
        degree = self.grid.degree
        column = np.zeros(self.grid.size + 2 * degree)
        column[node : node + 2 * degree + 1] = -band[:, node]
        return column[degree:-degree]

    def release_fixed(self, band: Array) -> Array:
        """The band without the fixed nodes' coupling to the others."""
        return band * self._couplings

    @cached_property
    def _has_linear_terms(self) -> bool:
        return all(term.is_linear(self._tissue) for term in self._problem.terms)

    @cached_property
    def _couplings(self) -> Array:
        degree = self.grid.degree
        kept, reach = np.ones((2 * degree + 1, self.grid.size)), np.arange(1, degree + 1)
        for node, _ in self.fixed:
            inward = 1 if node == 0 else -1
            kept[degree + inward * reach, node] = kept[degree - inward * reach, node + inward * reach] = 0.0
        return kept

    def _local(self, temperature: Array) -> Array:
        return temperature.take(self.grid.index, axis=-1)


def midrange(values: Array, kept: int) -> Array:
    """The middle of the range over all but the last `kept` axes."""
    if values.ndim <= kept:
        return values
    flat = values.reshape(-1, *values.shape[values.ndim - kept :])
    return np.asarray(flat[0] if len(flat) == 1 else (flat.max(axis=0) + flat.min(axis=0)) / 2)
