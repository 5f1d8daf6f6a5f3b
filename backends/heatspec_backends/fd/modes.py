"""The modes of capacity du/dt = -stiffness u + load, for each radial mode of a beam."""

import math
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import lapack

from heatspec.errors import SolveError
from heatspec.model.arrays import Array

_SHIFTS_PER_DECADE = 2
_FASTEST = 1e8  # times the rate of the shortest time
_NODES_AT_ONCE = 6000  # over the radial modes, whose bases then stay in the cache
_ALWAYS_DENSE = 130  # nodes; below this, all modes cost less than choosing a few
_DENSE_IF_CURVED = 1200  # there a few need more rounds of refinement, which cost more than all modes in random trials


@dataclass(frozen=True, eq=False)
class Modes:
    rates: Array  # (radial mode, mode), in 1/s
    shapes: Array  # (node, radial mode, mode)
    loads: Array  # (load, radial mode, mode)


class Spectrum:
    """Decomposes the inverse of stiffness + shift x capacity.

    The stiffness itself spans so many decades on a graded grid that its slow modes would lose their digits.
    """

    def __init__(self, band: Array, capacity: Array, sinks: Array, span: tuple[float, float], effort: int) -> None:
        """`band` is the lower half; `sinks` add to its diagonal, a row per radial mode; `span` is in seconds."""
        self._centre = None
        if not capacity[0]:
            band, self._centre = _without_centre(band)
            capacity = np.concatenate([capacity[1:2], capacity[1:]])
        self._root = np.sqrt(capacity)
        self._added = sinks / capacity
        # With one diffusivity a in all layers, a radial mode has the modes of a wide beam, each faster by a kappa^2.
        is_separable = len(sinks) > 1 and np.allclose(self._added, self._added[:, :1], 1e-12, 0.0)
        self._with_sinks = partial(Spectrum, band, capacity, span=span, effort=effort)
        self._wide = self._with_sinks(0 * sinks[:1]) if is_separable else None
        self._stiffness, self._sinks = band, sinks
        self._span, self._effort = span, effort
        self._shift = 1 / math.sqrt(span[0] * span[1])
        self._complete: tuple[Array, Array] | None = None

    def modes(self, loads: Array, is_curved: bool = False, copies: int = 1) -> Modes:
        """Enough modes to follow these loads, which are shaped (load, radial mode, node).

        A few modes are accurate where the capacity is, which in curved layers leaves out the innermost nodes. By
        reciprocity, those are accurate too if the modes can follow a load on them. Each mode will be summed in so many
        `copies`, which makes it worth more to have few.
        """
        if self._wide and (factors := _as_products(loads / self._root)):
            across, down = factors
            wide = self._wide.modes(down * self._root, copies=len(self._added))
            shapes = wide.shapes.repeat(len(self._added), axis=1)
            return Modes(wide.rates + self._added[:, :1], shapes, across * wide.loads)
        if len(self._sinks) > (count := max(_NODES_AT_ONCE // len(self._root), 1)):
            groups = (slice(first, first + count) for first in range(0, len(self._sinks), count))
            return _joined([self._with_sinks(self._sinks[each]).modes(loads[:, each]) for each in groups])
        if self._centre is not None:
            loads = loads + loads[..., :1] * self._centre
            loads[..., 0] = 0.0
        scaled = (loads / self._root).transpose(1, 0, 2)
        radial, size = self._sinks.shape
        followed = np.hstack([scaled, np.eye(1, size, 1)[None]]) if is_curved else scaled
        is_small = copies * radial * size <= (_DENSE_IF_CURVED if is_curved else _ALWAYS_DENSE)
        if self._complete or is_small or 1.5 * followed.shape[1] * self._krylov_size > size:
            self._complete = self._complete or self._decompose(None)
            inverse_rates, vectors = self._complete
        else:
            inverse_rates, vectors = self._decompose(self._krylov_basis(followed))
        # Loads go through the same inverse, so the rounding of the fastest rates cancels in their response.
        modal = self._solve(self._factor, scaled) @ vectors / inverse_rates[:, None, :]
        rates = np.maximum(1 / inverse_rates - self._shift, 1e-20 * self._shift)
        shapes = vectors.transpose(1, 0, 2) / self._root[:, None, None]
        if self._centre is not None:
            shapes[0] = np.tensordot(self._centre, shapes, 1)
        return Modes(rates, shapes, modal.transpose(1, 0, 2))

    def _decompose(self, basis: Array | None) -> tuple[Array, Array]:
        radial, size = self._sinks.shape
        if basis is None:
            values, vectors = np.linalg.eigh([self._inverse(mode * size, size) for mode in range(radial)])
        else:
            values, vectors = np.linalg.eigh(self._solve(self._factor, basis) @ basis.mT)
            vectors = basis.mT @ vectors
        return np.maximum(values, 1e-17 / self._shift), vectors

    def _inverse(self, first: int, size: int) -> Array:
        """The lower half, for one radial mode."""
        dense = np.zeros((size, size + 1))
        # Read with one more element per column, a dense matrix has its diagonals as rows.
        dense[:, : len(self._factor)] = self._factor[:, first : first + size].T
        return np.asarray(lapack.dpotri(dense.ravel()[: size * size].reshape(size, size).T, lower=1, overwrite_c=1)[0])

    @cached_property
    def _band(self) -> Array:
        """The radial modes are uncoupled, so they lie end to end in one band."""
        size = len(self._root)
        below = np.minimum(np.arange(len(self._stiffness))[:, None] + np.arange(size), size - 1)
        band = np.tile(self._stiffness / (self._root * self._root[below]), len(self._sinks))
        band[0] += self._added.ravel()
        return np.asarray(band)

    @cached_property
    def _factor(self) -> Array:
        return self._factorise(self._shift)

    @cached_property
    def _shifts(self) -> Array:
        """Up to the grid's own fastest rate: a front that is cut off short of it rings, and makes false peaks."""
        fastest = min(max(self._band[0].max(), 100 / self._span[0]), _FASTEST / self._span[0])
        slowest = max(1 / self._span[1], min(self._added.min(), fastest) / 10)  # no rate is below what the sinks add
        return np.geomspace(slowest, fastest, 1 + round(_SHIFTS_PER_DECADE * math.log10(fastest / slowest)))

    @property
    def _krylov_size(self) -> int:
        return 1 + len(self._shifts) * self._effort

    def _krylov_basis(self, loads: Array) -> Array:
        """Rational Arnoldi: an orthonormal basis for the responses to the loads, on every scale of time."""
        radial, count, size = loads.shape
        basis = np.empty((radial, count * self._krylov_size, size))
        # Where a response is already complete, a trace of noise gives the next vector a direction. A chirp serves as
        # noise, and needs no random generator.
        traces = np.cos(np.arange(1.0, size + basis.shape[1] + 1) ** 2)
        coupled = self._band[1, :size] != 0  # a fixed node is coupled to no other, and must stay out of the basis
        traces = sliding_window_view(traces, size) * (coupled | np.roll(coupled, 1))
        filled = 0

        def extend(vectors: Array) -> Array:
            nonlocal filled
            for index in range(count):
                vector, known = vectors[:, index : index + 1], basis[:, :filled]
                vector = vector + (1e-15 * np.sqrt(vector @ vector.mT) + 1e-100) * traces[filled]
                vector -= (vector @ known.mT) @ known
                vector -= (vector @ known.mT) @ known
                basis[:, filled : filled + 1] = vector / np.sqrt(vector @ vector.mT)
                filled += 1
            return basis[:, filled - count : filled]

        latest = extend(loads)
        for shift in self._shifts:
            factor = self._factorise(shift)
            for _ in range(self._effort):
                latest = extend(self._solve(factor, latest))
        return basis

    def _factorise(self, shift: float) -> Array:
        band = np.array(self._band, order="F")
        band[0] += shift
        factor, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
        if failed:
            raise SolveError("the layers' thicknesses and the run's times span more decades than 64-bit numbers hold")
        return np.asarray(factor)

    def _solve(self, factor: Array, vectors: Array) -> Array:
        """For vectors shaped (radial mode, any, node)."""
        radial, count, size = vectors.shape
        solved, _ = lapack.dpbtrs(factor, vectors.transpose(1, 0, 2).reshape(count, -1).T, lower=1)
        return np.asarray(solved.T.reshape(count, radial, size).transpose(1, 0, 2))


def _joined(groups: list[Modes]) -> Modes:
    """Along the radial modes. Those that need fewer modes in depth are filled up with empty ones."""
    most = max(each.rates.shape[1] for each in groups)

    def filled(values: Array, mode: Literal["edge", "constant"] = "constant") -> Array:
        return np.pad(values, [(0, 0)] * (values.ndim - 1) + [(0, most - values.shape[-1])], mode)

    rates = np.vstack([filled(each.rates, "edge") for each in groups])
    return Modes(
        rates, np.hstack([filled(each.shapes) for each in groups]), np.hstack([filled(each.loads) for each in groups])
    )


def _as_products(loads: Array) -> tuple[Array, Array] | None:
    """Each load as a column over the radial modes times a row over the nodes, if all are such products."""
    largest = np.abs(loads).sum(axis=2, keepdims=True).argmax(axis=1, keepdims=True)
    down = np.take_along_axis(loads, largest, axis=1)
    across = loads @ down.mT / (down @ down.mT + 1e-300)
    misses = np.abs(loads - across * down).max(axis=(1, 2))
    return (across, down) if (misses <= 1e-12 * np.abs(down).max(axis=(1, 2))).all() else None


def _without_centre(band: Array) -> tuple[Array, Array]:
    """Eliminates a first node that holds no heat, and leaves it uncoupled. Also returns its value per each other's."""
    band, column, weights = band.copy(), band[1:, 0], np.zeros(band.shape[1])
    weights[1 : len(band)] = -column / band[0, 0]
    for diagonal in range(len(column)):  # Schur's complement
        band[diagonal, 1 : len(band) - diagonal] += column[diagonal:] * weights[1 : len(band) - diagonal]
    band[1:, 0] = 0.0
    return band, weights
