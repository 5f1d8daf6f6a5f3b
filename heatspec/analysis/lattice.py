"""A part of the tissue cut into small cells: the points at which to read it, and the volume that each cell has."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from heatspec.analysis.cells import DEPTH, RADIUS, Cells, all_radii, axis_cells
from heatspec.model.arrays import Array
from heatspec.model.geometry import Geometry
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution

_ANGLES = 3  # for each cell along the radius, which makes the outer cells about twice as long as wide
_PARTS_OF_A_SCAN = 50  # to sample at once, since each call follows the whole path again


@dataclass(frozen=True)
class Extent:
    """Between two depths and, under a beam, within a radius of the place y + iz."""

    top: float
    bottom: float
    radius: float = 0.0
    centre: complex = 0j

    def is_symmetric(self, problem: Problem) -> bool:
        """Whether its temperature is the same at every angle."""
        return not (problem.patterns or self.centre)

    def blocks(self, solution: Solution, on_axis: bool = False) -> Cells:
        """The parts of the solver's blocks that lie in it, or under a pattern in the box around it."""
        cells = axis_cells(solution)
        cells = cells if on_axis else all_radii(solution, cells)
        if cells.dimensions == 3:
            middle = np.array([self.centre.real, self.centre.imag])
            first, last = middle - self.radius, middle + self.radius
        else:
            first, last = (
                np.array([max(abs(self.centre) - self.radius, 0.0)]),
                np.array([abs(self.centre) + self.radius]),
            )
        low, high = cells.low.copy(), cells.high.copy()
        if cells.has_width:  # the blocks end where the beam's heat does, which may be sooner
            low[:, 1:][low[:, 1:] == low[:, 1:].min(axis=0)] = -np.inf
            high[:, 1:][high[:, 1:] == high[:, 1:].max(axis=0)] = np.inf
        low, high = np.maximum(low, [self.top, *first]), np.minimum(high, [self.bottom, *last])
        return Cells(low, high)[np.flatnonzero((high > low)[:, : cells.dimensions].all(axis=1))]

    def nearest(self, places: Array) -> Array:
        """Under a pattern, the places in it that are nearest to these. Radii stay as they are."""
        if not np.iscomplexobj(places):
            return places
        offsets = places - self.centre
        return np.asarray(self.centre + offsets * (self.radius / np.abs(offsets).clip(self.radius)))


@dataclass(frozen=True, eq=False)
class Lattice:
    """Points over depth, then over the radius under a beam, then over the angle without symmetry. They bound cells."""

    depths: Array
    places: Array  # as a solution is sampled, and shaped like the lateral axes
    areas: Array  # of the cells between those, up to a factor
    geometry: Geometry

    @classmethod
    def over(
        cls, solution: Solution, extent: Extent, count: int, halvings: int = 0, on_axis: bool = False
    ) -> "Lattice":
        """With about `count` cells along each axis, which are then halved so many times."""
        problem, is_symmetric = solution.problem, extent.is_symmetric(solution.problem)
        blocks = extent.blocks(solution, on_axis or not is_symmetric)
        depths = _nodes(blocks, DEPTH, count, halvings)
        if is_symmetric:
            radii = _nodes(blocks, RADIUS, count, halvings) if blocks.has_width else np.zeros(())
            return cls(depths, radii, np.diff(radii**2) if blocks.has_width else np.ones(()), problem.geometry)
        narrowest = min(each.beam.incident.radius for each in problem.sources if each.beam)
        rings = int(np.clip(extent.radius / narrowest, count, 3 * count)) << halvings
        radii, angles = np.linspace(0.0, extent.radius, rings + 1), np.linspace(0.0, 2 * np.pi, _ANGLES * rings + 1)
        places = extent.centre + np.outer(radii, np.exp(1j * angles))
        areas = np.outer(np.diff(radii**2), np.diff(angles))
        return cls(depths, places if problem.patterns else np.abs(places), areas, problem.geometry)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.depths), *self.places.shape

    @property
    def points(self) -> tuple[Array, Array]:
        """The depth and the place of each."""
        return np.repeat(self.depths, self.places.size), np.tile(self.places.ravel(), len(self.depths))

    @cached_property
    def shares(self) -> Array:
        """Of the whole volume, for each cell."""
        volumes = np.multiply.outer(self.geometry.volume(self.depths[:-1], self.depths[1:]), self.areas)
        return np.asarray(volumes / volumes.sum())

    def temperatures(self, solution: Solution, t: Array, most: int) -> Iterator[Array]:
        """Shaped (time, *shape), in parts of about `most` values."""
        sample, step = solution.sampler(self.depths, self.places.ravel()), max(1, most // math.prod(self.shape))
        together = step * (_PARTS_OF_A_SCAN if solution.problem.scans else 1)
        for first in range(0, len(t), together):
            found = sample(t[first : first + together]).reshape(-1, *self.shape)
            yield from np.split(found, range(step, len(found), step))


def _nodes(blocks: Cells, axis: int, count: int, halvings: int) -> Array:
    """A narrow block is steep but holds little, so the cells of each go as the root of its width."""
    low, high = np.unique(np.column_stack([blocks.low[:, axis], blocks.high[:, axis]]), axis=0).T
    counts = np.ceil(count * np.sqrt(high - low) / np.sqrt(high - low).sum()).astype(int) << halvings
    return np.unique(np.concatenate([np.linspace(*span) for span in zip(low, high, counts + 1, strict=True)]))
