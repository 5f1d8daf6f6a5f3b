"""From values to figures, by whole runs, and from figures to the scores that the search works on."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from heatspec.errors import InputError
from heatspec.model.arrays import Array
from heatspec.result import Result
from heatspec.spec import Spec, values_at
from heatspec.spec.faults import hint
from heatspec.spec.figures import figure_key, is_dose, is_event
from heatspec.studies.solves import Solves, Task, for_solves, shown_values
from heatspec.studies.threshold.criterion import Criterion
from heatspec.workers.rows import FAILED, REASON, STATUS

_LEAST = 1e-30  # stands for a dose or a time of 0, which has no logarithm or inverse


class Side(NamedTuple):
    """One end of a limit, as the search judges it."""

    limited: str  # the key of the limit's figure
    key: str  # of the figure that is judged
    sign: float  # 1 where that must not be above the level, and -1 where not below
    level: float


def _stand_in(spec: Spec, key: str, level: float) -> Criterion | None:
    """A lesion's size stays 0 and then jumps. The damage beyond that size says the same, and is smooth."""
    bottoms = [edge for layer, edge in zip(spec.layers, spec.edges[1:], strict=True) if layer.damage or spec.damage]
    if any(getattr(layer.vaporisation, "removes", False) for layer in spec.layers) or level < 0:
        return None
    if (key == "lesion.depth_m" and level < bottoms[-1]) or (
        key in ("lesion.radius_m", "lesion.volume_m3") and not level
    ):
        return Criterion(None, "lesion_depth", level)
    has_radius = key == "lesion.radius_m" and any(source.beam for source in spec.sources)
    return Criterion(None, "lesion_diameter", 2 * level) if has_radius else None


def _summary(run: Callable[[Spec], Result], criteria: list[Criterion], spec: Spec) -> dict[str, Any]:
    result = run(spec)
    excesses = [each.excess_in(result.solution, each.place(result.solution)) for each in criteria]
    return result.summary | {"excess": excesses}


class Runs:
    """From rows of shares of the ranges to rows of the figures of `keys`, with NaN for one that is missing.

    The objective is the first, and the figure of each limit follows.
    """

    def __init__(self, spec: Spec, solves: Solves, run: Callable[[Spec], Result]) -> None:
        wanted = spec.optimise
        assert wanted, "the spec asks for the best values"
        self.keys = [figure_key(spec, key) for key in (wanted.objective, *wanted.limits)]
        self.sides: list[Side] = []
        criteria: list[Criterion] = []
        for key, limit in zip(self.keys[1:], wanted.limits.values(), strict=True):
            for end, level in limit.ends.items():
                sign = 1.0 if end == "to" else -1.0
                if criterion := _stand_in(spec, key, level):
                    self.keys.append(f"excess.{len(criteria)}")
                    criteria.append(criterion)
                self.sides.append(Side(key, self.keys[-1], sign, 0.0) if criterion else Side(key, key, sign, level))
        self._task = Task(for_solves(spec, self.keys), partial(_summary, run, criteria), f"optimise {criteria}")
        self._ranges, self._solves = wanted.vary, solves
        self.found: dict[tuple[float, ...], list[float]] = {}
        self.failures: list[str] = []
        self.tolerance = 0.0

    def __call__(self, points: Array) -> Array:
        fresh = [key for key in dict.fromkeys(map(tuple, points.tolist())) if key not in self.found]
        cases = [values_at(self._ranges, point) for point in fresh]
        runs = self._solves.cells(self._task, cases, "optimising, run", len(self.found)) if fresh else []
        for point, values, cells in zip(fresh, cases, runs, strict=True):
            if cells[STATUS] == FAILED:
                self.failures.append(f"at {shown_values(values)}: {cells[REASON]}")
                self.found[point] = [math.nan] * len(self.keys)
            else:
                self.tolerance = max(self.tolerance, cells["tolerance"])
                cells |= {f"optimise.{path}": float(value) for path, value in values.items()}
                self.found[point] = [self._figure(cells, key) for key in self.keys]
        return np.array([self.found[key] for key in map(tuple, points.tolist())])

    def _figure(self, cells: Mapping[str, Any], key: str) -> float:
        numbers = [name for name, cell in cells.items() if cell is None or type(cell) in (float, int)]
        if key not in numbers and not (key.startswith("threshold.sources.") and cells["threshold.message"]):
            alike = [name for name in numbers if name.partition(".")[0] == key.partition(".")[0]]
            raise InputError(f"optimise: the summary has no number '{key}'. {hint(key, alike)}")
        return float(cells[key]) if cells.get(key) is not None else math.inf if is_event(key) else math.nan


class Scoring:
    """From rows of figures to the search's scores. `scan` has such rows from all over the ranges."""

    def __init__(self, runs: Runs, maximises: bool, scan: Array) -> None:
        sides = [Side("", runs.keys[0], -1.0 if maximises else 1.0, 0.0), *runs.sides]
        self._keys, self._columns = [side.key for side in sides], [runs.keys.index(side.key) for side in sides]
        self._levels = self._even(np.array([[side.level for side in sides]]))[0]
        columns = [each[np.isfinite(each)] for each in self._even(scan[:, self._columns]).T]
        self._levels[0] = np.median(columns[0]) if len(columns[0]) else 0.0
        distances = [np.abs(each[each != level] - level) for each, level in zip(columns, self._levels, strict=True)]
        sizes = [np.median(each) if len(each) else 1.0 for each in distances]
        self._factors = np.array([side.sign for side in sides]) / sizes

    def __call__(self, figures: Array) -> Array:
        """Far from a limit they grow slowly, so that no extreme run outweighs the rest."""
        return np.asarray(np.arcsinh((self._even(figures[:, self._columns]) - self._levels) * self._factors))

    def _even(self, figures: Array) -> Array:
        """On scales that keep their order, and on which they change about evenly."""
        columns = [
            np.log(values.clip(_LEAST)) if is_dose(key) else -1 / values.clip(_LEAST) if is_event(key) else values
            for key, values in zip(self._keys, figures.T, strict=True)
        ]
        return np.column_stack(columns)
