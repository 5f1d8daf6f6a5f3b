"""The equations, as functions of the network's outputs, in NumPy. Each residual is the error in K that it would cause.

The heat flux q is an output beside the temperature, so the heat equation is two equations of first order: the balance
of energy, and Fourier's law. They train far better than one of second order, and an edge then needs no derivative.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from heatspec.model.arrays import Array
from heatspec.model.problem import Fixed
from heatspec.model.terms import conduction, storage
from heatspec_backends.pinn.deepxde.folding import SIDE
from heatspec_backends.pinn.deepxde.window import PosedWindow

# From values shaped (kinds, ..., places, points) to two residuals, shaped (2, ..., places, points).
Residuals = Callable[[Array], Array]

_FLUX_AGE = 30.0  # knees: a window that continues another starts with fluxes like those of a step of this age
_FOURIER_WEIGHT = 0.4  # beside the balance of energy; from trials on layered skin
_SPREADING_WEIGHT = 2.0  # from trials on a cooled needle and a heated sphere
_OFF_CENTRE = 1e-12  # of the depth: at the centre itself the spreading is infinite


class _Field(NamedTuple):
    """The closed form at some points, and what an output of 1 adds to it. Shaped (layers, points)."""

    temperature: Array
    gradient: Array
    rate: Array
    flux: Array
    divergence: Array
    height: Array  # K
    flux_per_kelvin: Array


def _field(window: PosedWindow, x: Array, t: Array) -> _Field:
    frozen = window.folding.frozen
    u, u_x, u_xx, u_t = np.stack([window.closed_form(layer, row, t, 3) for layer, row in enumerate(x)], 1)
    age = t + window.continues * _FLUX_AGE * window.envelope.scales.time_scale.knee
    flux, divergence = -frozen.conductivity * u_x, -frozen.conductivity * u_xx
    return _Field(u, u_x, u_t, flux, divergence, window.envelope(x, t), 0.5 / frozen.impedances(age).middle)


def _lasting(window: PosedWindow, t: Array) -> Array:
    """How long a residual counts as acting: in proportion to the time that a step of the second input spans."""
    return np.asarray(np.sqrt(t * (t + window.folding.time_scale.knee)))


def _persistence(window: PosedWindow, width: Array) -> Array:
    """How much an error that is this wide counts in later windows: a narrow one holds little heat, and soon fades."""
    if window.horizon is None:
        return np.ones_like(width)
    return np.asarray(np.sqrt(np.minimum(width / window.folding.frozen.diffusion_length(window.horizon), 1)))


def inside(window: PosedWindow, points: Array) -> Residuals:
    """Of energy and of Fourier's law in each layer.

    It takes the temperature's output with its slopes by both inputs, and the flux's with its slope by the first.
    """
    folding, frozen, problem = window.folding, window.folding.frozen, window.posed.problem
    t = folding.time(points[:, 1])
    x = folding.depth(points[:, 0], t)
    (first_by_x, first_by_t), second_by_t = folding.first_input_slopes(x, t), folding.second_input_rate(t)
    known, sources, lasting = _field(window, x, t), _sources(window, x, t), _lasting(window, t)
    length = frozen.diffusion_length(lasting)
    influence = window.posed.influence(t) * _persistence(window, np.maximum(length, 1 / np.abs(first_by_x)))
    height_by_x, height_by_t = window.envelope.slopes(x, t)
    # Near a needle or a centre, heat that is misplaced has little volume, and spreads out at once.
    spreading = problem.geometry.spreading(np.maximum(x, _OFF_CENTRE * problem.depth))
    per_power = influence * frozen.impedances(lasting).volume / (1 + _SPREADING_WEIGHT * spreading * length)
    per_flux = _FOURIER_WEIGHT * influence * length * np.tanh(frozen.thickness / length) / frozen.conductivity

    def residuals(values: Array) -> Array:
        u, u_first, u_second, q, q_first = values
        temperature = known.temperature + known.height * u
        gradient = known.gradient + height_by_x * u + known.height * first_by_x * u_first
        rate = known.rate + height_by_t * u + known.height * (first_by_t * u_first + second_by_t * u_second)
        energy = (
            known.divergence - sources + known.flux_per_kelvin * (height_by_x * q + known.height * first_by_x * q_first)
        )
        fourier = known.flux + known.flux_per_kelvin * known.height * q
        energy += spreading * fourier  # which is still the flux
        for row, layer in enumerate(problem.layers):
            at = temperature[..., row, :]
            energy[..., row, :] += storage.capacity(layer, at) * rate[..., row, :] - problem.heat(layer, at)
            fourier[..., row, :] -= conduction.flux(layer, at, gradient[..., row, :])
        return np.array([per_power * energy, per_flux * fourier])

    return residuals


def _sources(window: PosedWindow, x: Array, t: Array) -> Array:
    """In W/m^3. As far as they can, they are the lifts' own, which leave out ripples too fine to matter."""
    frozen, posed = window.folding.frozen, window.posed
    heat = frozen.capacity * np.array([window.closed_form.heating(layer, row) for layer, row in enumerate(x)])
    x = frozen.inside(x)
    heat += sum(source.strength * source.profile(x, posed.times(t)) for source in posed.sources)
    return np.asarray(heat - sum(source.strength * source.profile(x, at) for source, at in window.lifted))


def at_edges(window: PosedWindow, second_inputs: Array) -> Residuals:
    """Of the temperature and of the flux at the surface, at each interface and at the deep end.

    It takes the outputs for the temperature and the flux above each edge, and then those below it.
    """
    frozen, posed, t = window.folding.frozen, window.posed, window.folding.time(second_inputs)
    count, times, absorbed = len(frozen.thickness), posed.times(t), posed.surface_flux(t)
    above, below = (_field(window, edges[:, None] + 0 * t, t) for edges in (frozen.edges[1:], frozen.edges[:-1]))
    lasting = _lasting(window, t)
    impedances = frozen.impedances(lasting)
    influence = posed.influence(t) * _persistence(window, frozen.diffusion_length(lasting))[0]
    resistances = np.array([[layer.contact_resistance] for layer in posed.problem.layers])

    def residuals(values: Array) -> Array:
        upper = above.temperature + above.height * values[0, ..., 1:, :]
        arriving = above.flux + above.flux_per_kelvin * above.height * values[1, ..., 1:, :]
        lower = below.temperature + below.height * values[2, ..., :-1, :]
        leaving = below.flux + below.flux_per_kelvin * below.height * values[3, ..., :-1, :]
        found = np.zeros((2, *values.shape[1:]))
        drop = conduction.contact_drop(resistances[1:], leaving[..., 1:, :])
        found[0, ..., 1:-1, :] = impedances.contact[1:] * (upper[..., :-1, :] - lower[..., 1:, :] - drop)
        found[1, ..., 1:-1, :] = impedances.bottom[:-1] * (arriving[..., :-1, :] - leaving[..., 1:, :])
        ends = (
            (0, lower[..., 0, :], leaving[..., 0, :] - absorbed, impedances.top[0]),
            (count, upper[..., -1, :], -arriving[..., -1, :], impedances.bottom[-1]),
        )
        for end, (row, temperature, inflow, impedance) in zip(posed.problem.boundaries, ends, strict=True):
            if isinstance(end, Fixed):
                found[0, ..., row, :] = temperature - end.temperature(times)
            else:
                found[1, ..., row, :] = impedance * (inflow - end.inflow(temperature, times))
        return np.asarray(influence * found)

    return residuals


def at_handover(earlier: PosedWindow, later: PosedWindow, nodes: Array) -> tuple[Array, Array]:
    """The step in temperature from one window to the next, at the later one's Chebyshev nodes.

    It is linear. Returns its value for outputs of 0, as (layers, nodes), and on a first axis its slopes: by the later
    output at the node itself, then by the earlier output at each node.
    """
    ending, beginning = earlier.folding.time(0 * nodes + SIDE), later.folding.time(0 * nodes - SIDE)
    x = later.folding.depth(nodes, beginning)
    before, after = _field(earlier, x, ending), _field(later, x, beginning)
    to_series = np.linalg.inv(chebvander(nodes / SIDE, len(nodes) - 1))
    interpolation = chebvander(earlier.folding.first_input(x, ending) / SIDE, len(nodes) - 1) @ to_series
    slopes = [after.height + 0 * x, *(-before.height * np.moveaxis(interpolation, -1, 0))]
    spacing = 1 / np.abs(later.folding.first_input_slopes(x, beginning)[0])
    counts = _persistence(later, np.maximum(later.folding.frozen.diffusion_length(later.envelope.elapsed), spacing))
    return counts * (after.temperature - before.temperature), counts * np.array(slopes)
