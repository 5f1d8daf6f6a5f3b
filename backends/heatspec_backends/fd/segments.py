"""The values of many time steps, in little memory.

One step of a long run looks much like a blend of others, so some thousand of them are a few dozen shapes and each
step's weights on those.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, qr

from heatspec.model.arrays import Array, Indices

# A segment closes once it has both. A usual run has fewer, and is kept as it is.
_VALUES, _STEPS = 1 << 21, 128
_SHAPES_AT_ONCE = 8


class Segment(NamedTuple):
    """Steps that follow each other. Without weights, each shape is one step."""

    shapes: Array  # (shape, time node, radial node, depth node)
    weights: Array | None = None  # (step, shape)

    @property
    def steps(self) -> int:
        return len(self.shapes if self.weights is None else self.weights)

    def values(self, steps: Indices | slice = slice(None)) -> Array:
        return self.shapes[steps] if self.weights is None else np.tensordot(self.weights[steps], self.shapes, 1)

    def mapped(self, linear: Callable[[Array], Array]) -> "Segment":
        return Segment(linear(self.shapes), self.weights)


class Recorder:
    def __init__(self) -> None:
        self._closed, self._open = list[Segment](), list[Array]()

    def add(self, values: Array, allowed: float) -> None:
        """One step. `allowed` is the error in K that keeping it may add."""
        self._open.append(values)
        if len(self._open) >= _STEPS and len(self._open) * values.size >= _VALUES:
            self._closed.append(_reduced(np.array(self._open), allowed))
            self._open = []

    def segments(self) -> list[Segment]:
        return [*self._closed, Segment(np.array(self._open))] if self._open else self._closed


def _reduced(values: Array, allowed: float) -> Segment:
    """Random blends of what is still missing give the next shapes (Halko, Martinsson and Tropp's range finder)."""
    missing, random = values.reshape(len(values), -1).copy(), np.random.default_rng(0)
    shapes, weights = list[Array](), list[Array]()
    while len(shapes) * _SHAPES_AT_ONCE * sum(missing.shape) < missing.size / 2:
        blends = random.normal(size=(_SHAPES_AT_ONCE, len(missing))) @ missing
        shapes.append(qr(blends.T, overwrite_a=True, mode="economic", check_finite=False)[0].T)
        weights.append(missing @ shapes[-1].T)
        missing = blas.dgemm(-1.0, shapes[-1].T, weights[-1].T, 1.0, missing.T, overwrite_c=True).T  # in place
        if max(missing.max(), -missing.min()) <= allowed:
            return Segment(np.vstack(shapes).reshape(-1, *values.shape[1:]), np.hstack(weights))
    return Segment(values)
