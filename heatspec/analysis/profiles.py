"""Peak, CEM43 and damage over depth: at each depth, the greatest at any radius."""

import numpy as np

from heatspec.analysis.cells import RADIUS, all_radii, axis_cells
from heatspec.analysis.history import History
from heatspec.analysis.measures import cem43_rate, damage_rate, from_log, log_dose, peaks, takes_damage
from heatspec.analysis.timeline import Timeline, time_tolerance
from heatspec.discrete.mesh import first_mesh
from heatspec.model.arrays import Array
from heatspec.model.field import field_depths
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution

_DEPTHS_PER_BLOCK = 5  # straight lines between them then follow a peak to about 1 %
_MOST_ADDED = 400
_UNDER_A_SCAN = 1e-3  # the tolerance, since each depth is costly


def depth_profiles(solution: Solution, depths: Array, radii: Array) -> dict[str, Array]:
    """`radii` are searched too, and under a pattern they alone. Damage is NaN in a layer that has no Arrhenius set."""
    problem, timeline = solution.problem, Timeline(solution)
    if not problem.patterns:
        radii = np.zeros(1) if problem.is_hottest_on_axis else np.union1d(_searched_radii(solution), radii)
    x, r = np.repeat(depths, len(radii)), np.tile(radii, len(depths))

    def doses(course: History, x: Array) -> Array:
        return np.column_stack([log_dose(course, cem43_rate), log_dose(course, damage_rate(problem, x))])

    tolerance = max(time_tolerance(solution), _UNDER_A_SCAN * bool(problem.scans))
    logarithms = timeline.figure(solution, doses, tolerance)(x, r).reshape(len(depths), len(radii), 2).max(axis=1)
    cem43, damage = from_log(logarithms).T
    profiles = {"peak_degC": _peaks(solution, depths, radii, tolerance), "cem43_min": cem43}
    if problem.takes_damage:
        profiles["damage"] = np.where(takes_damage(problem, depths), damage, np.nan)
    return profiles


def stored_depths(problem: Problem) -> Array:
    """The field's depths, and more wherever a mesh for the problem is finer. They are the same on every backend."""
    depths, edges = field_depths(problem), first_mesh(problem).depth.edges
    spacing = np.repeat(np.diff(edges) / _DEPTHS_PER_BLOCK, _DEPTHS_PER_BLOCK)
    wanted = np.cumsum(spacing) - spacing
    below = np.maximum(np.searchsorted(depths, wanted), 1)
    is_sparse = depths[below] - depths[below - 1] > 2 * spacing
    added = wanted[is_sparse & (np.minimum(depths[below] - wanted, wanted - depths[below - 1]) > spacing / 8)]
    return np.union1d(depths, added[:: 1 + len(added) // _MOST_ADDED])


def _peaks(solution: Solution, depths: Array, radii: Array, tolerance: float) -> Array:
    figure = Timeline(solution, for_peaks=True).figure(solution, lambda course, x: peaks(course)[0], tolerance)
    found = figure(np.repeat(depths, len(radii)), np.tile(radii, len(depths)))
    return np.asarray(found.reshape(len(depths), -1).max(axis=1))


def _searched_radii(solution: Solution) -> Array:
    cells = all_radii(solution, axis_cells(solution)[np.array([0])])
    return np.unique(cells.low[:, RADIUS, None] + (cells.high - cells.low)[:, RADIUS, None] * np.arange(4) / 4)
