"""A few hundred rates that stand for the many thousands of modes under a beam.

A mode's response to any force is smooth in the logarithm of its rate, so it is interpolated from its neighbours'.
"""

import math
from functools import cache, cached_property

import numpy as np

from heatspec.discrete.rules import gauss
from heatspec.model.arrays import Array
from heatspec.model.solution import Sampler
from heatspec_backends.fd.phase import Phase, Reader, at_radii

# A response is bounded within pi / 2 of the real logarithms. On pieces this wide, each node gains a factor of four.
_WIDTH, _RULE = 1.5, gauss(16)
_MOST_LOADS = 12
_RADIAL_AT_ONCE = 16
_FEW_KNOTS = 100  # with more, every mode's state at each is too costly even for a few times


class CommonRates:
    def __init__(self, phase: Phase, end: float) -> None:
        self._phase, self._end = phase, end
        self._loads = np.concatenate([phase.pulsed_loads, phase.ramped_loads]).reshape(-1, *phase.rates.shape, 1)
        self._at_one_radius: tuple[bytes, Array] | None = None

    def sampler(self, read: Reader, across: Array) -> Sampler:
        """As the phase's own, which it is for a few times."""
        phase, base = self._phase, at_radii(read(self._phase.base).T[:, None], across)
        own, depths = cache(lambda: phase.sampler(read, across)), base.shape[1]
        is_deep = len(across) == 1 and 3 * depths > len(phase.base)  # a search or a profile, of which more will follow
        gathered = cache(lambda: self._down_one_radius(read, across) if is_deep else self._gathered(read, across))

        def sample(t: Array) -> Array:
            # Gathering costs about as much for each load and depth as one time does without it.
            is_many = len(t) > len(self._loads) * (20 + depths * (not is_deep)) or len(phase.knots) > _FEW_KNOTS
            if not is_many or len(self._loads) > _MOST_LOADS:
                return own()(t)
            found = np.tensordot(np.hstack([each.amplitudes(t)[0] for each in self._units]), gathered(), 1)
            return found + base if phase.knots[0] else found

        return sample

    @cached_property
    def _places(self) -> Array:
        """Of the modes, in pieces. Below 1 / end, a response is smooth in the rate itself."""
        return np.asarray(np.log1p(self._phase.rates * self._end) / _WIDTH)

    @cached_property
    def _rates(self) -> Array:
        pieces = np.arange(math.floor(self._places.max()) + 1)
        return np.asarray(np.expm1(_WIDTH * (pieces[:, None] + _RULE.nodes).ravel()) / self._end)

    @cached_property
    def _units(self) -> list[Phase]:
        return [self._phase.of_one_load(index, self._rates) for index in range(len(self._loads))]

    @cached_property
    def _weights(self) -> tuple[np.ndarray, Array]:
        """Each mode's neighbours among the common rates, and their weights."""
        count = len(_RULE.nodes)
        return self._places.astype(int)[..., None] * count + np.arange(count), _RULE.basis(self._places % 1)

    def _down_one_radius(self, read: Reader, across: Array) -> Array:
        if self._at_one_radius is None or self._at_one_radius[0] != across.tobytes():
            self._at_one_radius = across.tobytes(), self._gathered(lambda nodal: nodal, across).swapaxes(0, 1).copy()
        return np.ascontiguousarray(read(self._at_one_radius[1]).swapaxes(0, 1))

    def _gathered(self, read: Reader, across: Array) -> Array:
        """Shaped (load x common rate, depth, radius)."""
        shapes, (neighbours, own) = read(self._phase.shapes).transpose(1, 2, 0), self._weights

        def of_radial_modes(some: slice) -> Array:
            weights = np.zeros((*own[some].shape[:2], len(self._rates)))
            np.put_along_axis(weights, neighbours[some], own[some], axis=2)
            found = weights.mT[:, None] @ (self._loads[:, some] * shapes[some]).swapaxes(0, 1)
            return np.asarray(found.reshape(len(found), -1, shapes.shape[-1]))

        groups = [slice(top, top + _RADIAL_AT_ONCE) for top in range(0, len(shapes), _RADIAL_AT_ONCE)]
        if len(across) < _RADIAL_AT_ONCE:  # the sum is then smaller than its terms
            return np.asarray(sum(at_radii(of_radial_modes(some), across[:, some]) for some in groups))
        return at_radii(np.concatenate([of_radial_modes(some) for some in groups]), across)
