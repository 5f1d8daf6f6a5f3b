"""Variants of a spec's model, driven by the same readings: advanced row by row, or solved whole by a backend."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from heatspec import registry
from heatspec.compiler import Variant, compile_spec
from heatspec.compiler.family import Variants
from heatspec.discrete.grid import Grid
from heatspec.estimation.estimate import kept_grid
from heatspec.estimation.feeds import Feedback
from heatspec.estimation.rows import Rows
from heatspec.estimation.sensors import driven_by, driving_columns, with_readings
from heatspec.model.arrays import Array
from heatspec.model.family import FamilyBackend, FamilyModel, IrregularFamily
from heatspec.model.functions import Constant, Function, Points
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution
from heatspec.plugin import Context
from heatspec.spec import Quantity, Range, Spec
from heatspec.spec.readings import Live, LiveColumn

_MEMBERS_PER_RANGE = 8  # about how many sets of values a model trains at for each range
POWER_STEP = 0.1  # the share by which a perturbed member's sources are stronger


class Members(ABC):
    """The members of a bank during one run."""

    def __init__(self, depths: Array) -> None:
        self._depths = depths

    def __call__(self, time: float, readings: Mapping[str, float]) -> Array:
        """Goes on to the next row, and gives the temperatures at the depths, shaped (member, depth)."""
        self._advance(time, readings)
        return self.at(self._depths)

    @abstractmethod
    def _advance(self, time: float, readings: Mapping[str, float]) -> None: ...

    @property
    @abstractmethod
    def problem(self) -> Problem:
        """Of the spec as it is written. Like all below, it is known from the first row on."""

    @abstractmethod
    def at(self, x: Array) -> Array:
        """The temperatures of the latest row at other depths."""

    @abstractmethod
    def grid(self) -> Grid:
        """One that holds the members' profiles in all rows so far."""

    def profile(self, weights: Array) -> tuple[Grid, Array]:
        """The weighted sum of the members in the latest row, for `profiles_state`."""
        grid = self.grid()
        return grid, weights @ self.at(grid.node_depths)

    @property
    @abstractmethod
    def error(self) -> float:
        """The numerical error so far, as a share of the largest change. 0 where the backend has no estimate of it."""


@dataclass(frozen=True)
class Bank:
    """A bank of models, as in multiple-model estimation. Its two forms agree to within the backend's error."""

    spec: Spec
    variants: Sequence[Mapping[str, Quantity]] = ({},)  # values by their paths
    feedback: Feedback | None = None
    ranges: Mapping[str, Range] = field(default_factory=dict)  # that the variants' values lie in, in the same order
    # Two more members follow the variants. Both are the `middle` one: with the feedback's sensor 1 K higher, and with
    # stronger sources.
    is_perturbed: bool = False

    @cached_property
    def values(self) -> Array:
        """Shaped (member, path)."""
        return np.array([list(variant.values()) for variant in self.variants], dtype=float)

    @cached_property
    def middle(self) -> int:
        """The variant that has the median of the most values."""
        medians = np.sort(self.values, axis=0)[len(self.values) // 2]
        return int(np.argmax((self.values == medians).sum(axis=1)))

    @cached_property
    def specs(self) -> list[Spec]:
        return [Variant(self.spec).at(values).spec if values else self.spec for values in self.variants]

    def live(self, depths: Array) -> Members:
        return _RowByRow(self, depths)

    def solved(self, rows: Rows, context: Context) -> Callable[[Array], Members]:
        """Solves every member over these rows on the run's backend. Returns what stands for `live`."""
        columns = {name: _held(values) for name, values in rows.columns.items()}

        def problem_of(spec: Spec, offset: float = 0.0) -> Problem:
            return self._fed_back(compile_spec(with_readings(spec, rows.times, columns)), rows, offset)

        model, solutions = self._one_model(problem_of, context), []
        for number, (spec, values) in enumerate(zip(self.specs, self.values, strict=True)):
            context.progress(f"Solving member {number + 1} of {len(self.specs)}", number / len(self.specs))
            solutions.append(model.solution(problem_of(spec), values) if model else context.solve(problem_of(spec)))
        if self.is_perturbed:
            middle, solved = self.specs[self.middle], solutions[self.middle]
            solutions.append(context.solve(problem_of(middle, 1.0)) if self.feedback else solved)
            solutions.append(
                context.solve(problem_of(middle).with_sources_scaled(1 + POWER_STEP)) if middle.sources else solved
            )
        error = model.diagnostics.details["estimated_error"] if model else 0.0
        return lambda depths: _Solved(
            compile_spec(with_readings(self.spec, rows.times, columns)), solutions, depths, error
        )

    def _one_model(self, problem_of: Callable[[Spec], Problem], context: Context) -> FamilyModel | None:
        """Over the ranges. None where that is no cheaper than a solve for each member, or cannot be had."""
        if len(self.variants) <= _MEMBERS_PER_RANGE * max(len(self.ranges), 1):
            return None
        if not isinstance(backend := registry.backend(context.backend), FamilyBackend):
            return None
        variants = Variants(self.spec, self.ranges)
        try:
            family = replace(variants.family, problem=lambda values: problem_of(variants.at(values).spec))
            return backend.train_family(family, context.progress)
        except IrregularFamily:
            return None

    def _fed_back(self, problem: Problem, rows: Rows, offset: float) -> Problem:
        if self.feedback is None or not (read := np.isfinite(values := rows.columns[self.feedback.sensor])).any():
            return problem
        gain: Function = Constant(self.feedback.gain)
        if not read[1:].all():
            gain = Points(rows.times[:-1], self.feedback.gain * read[1:], step=True)
        return self.feedback.applied(problem, gain, Points(rows.times[read], values[read] + offset))


def _held(values: Array) -> Array:
    """With each missing reading replaced by the last one before it, as a LiveColumn does."""
    return np.asarray(values[np.maximum.accumulate(np.isfinite(values) * np.arange(len(values)))])


class _Solved(Members):
    def __init__(self, problem: Problem, solutions: Sequence[Solution], depths: Array, error: float) -> None:
        super().__init__(depths)
        self._problem, self._solutions, self._error, self._row = problem, solutions, error, -1
        self._found: dict[bytes, Array] = {}

    def _advance(self, time: float, readings: Mapping[str, float]) -> None:
        self._row += 1

    @property
    def problem(self) -> Problem:
        return self._problem

    def at(self, x: Array) -> Array:
        if (key := x.tobytes()) not in self._found:
            found = [
                each.temperature(np.minimum(x, each.problem.depth), self.problem.times) for each in self._solutions
            ]
            self._found[key] = np.stack(found, axis=1)
        return np.asarray(self._found[key][self._row])

    def grid(self) -> Grid:
        return self._grid

    @cached_property
    def _grid(self) -> Grid:
        return kept_grid(self.problem)

    @property
    def error(self) -> float:
        return self._error


class _RowByRow(Members):
    """On the reference solver. The problems are compiled at the first row, from which their start follows."""

    def __init__(self, bank: Bank, depths: Array) -> None:
        super().__init__(depths)
        self._bank, self._columns = bank, {name: LiveColumn() for name in driving_columns(bank.spec)}
        self._gain, self._sensor, self._raised = LiveColumn(), LiveColumn(), LiveColumn()
        self._solver: Any = None  # what the reference backend's `rowwise` returns

    def _advance(self, time: float, readings: Mapping[str, float]) -> None:
        for name, column in self._columns.items():
            column.push(time, readings[name])
        if feedback := self._bank.feedback:
            reading = readings[feedback.sensor]
            # Unlike a boundary's value, the sensor's line may reach back across a gap, in which it had no effect.
            if not math.isnan(reading):
                self._sensor.push(time, reading)
                self._raised.push(time, reading + 1.0)
            self._gain.hold(0.0 if math.isnan(reading) else feedback.gain)
        self._solver = self._solver or self._start(readings)
        self._solver.advance(time)

    def _start(self, readings: Mapping[str, float]) -> Any:
        bank, first = self._bank, {name: np.full(2, readings[name]) for name in self._columns}
        assert bank.spec.readings
        live = bank.spec.readings.replacing(np.array([0.0, bank.spec.end]), first, self._columns)
        self._problem = compile_spec(driven_by(bank.spec, live))
        problems = [self._problem if spec is bank.spec else compile_spec(driven_by(spec, live)) for spec in bank.specs]
        members = [(each, self._sensor) for each in problems]
        if bank.is_perturbed:
            middle = problems[bank.middle]
            members += [(middle, self._raised), (middle.with_sources_scaled(1 + POWER_STEP), self._sensor)]
        fed = bank.feedback
        problems = [fed.applied(each, Live(self._gain), Live(sensor)) if fed else each for each, sensor in members]
        reference: Any = registry.backend(registry.REFERENCE)
        return reference.rowwise(problems)

    @property
    def problem(self) -> Problem:
        return self._problem

    def at(self, x: Array) -> Array:
        return np.asarray(self._solver.at(x))

    def grid(self) -> Grid:
        grid: Grid = self._solver.grid(self.problem)
        return grid

    @property
    def error(self) -> float:
        return float(self._solver.error)
