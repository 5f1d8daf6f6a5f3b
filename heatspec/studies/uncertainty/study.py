"""`uncertainty` from start to finish: draws are doubled until the figures are known, and the summary has them."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from heatspec.analysis.ablation import without_removed
from heatspec.analysis.score import landmarks
from heatspec.analysis.settling import SCOUTING
from heatspec.compiler import Variant
from heatspec.errors import HeatspecError
from heatspec.model.arrays import Array
from heatspec.model.fronts import has_fronts
from heatspec.model.problem import Problem
from heatspec.model.solution import Solution, State
from heatspec.result import Result
from heatspec.spec import Fault, Spec
from heatspec.spec.faults import hint, shown
from heatspec.spec.figures import is_incidental, split_key, unit_in
from heatspec.studies.solves import Cells, Solves, Task, for_solves, shown_values
from heatspec.studies.threshold.criterion import Criterion
from heatspec.studies.uncertainty.inputs import Inputs, sobol_scores
from heatspec.studies.uncertainty.sample import Sample, figure_keys
from heatspec.workers.rows import BOILED, FAILED, INACCURATE, REASON, STATUS, flattened

# At first. With these, the chance that no draw falls in a tail of 2.5 % is nil for one value, and under 4 % for more.
_FIRST_DRAWS = {True: 64, False: 128}
_MOST_DRAWS = {False: 1024, True: 512}  # by whether a solve is slow
_FOR_DRAWS = 1e-5  # `fd.tolerance` unless the spec sets it. The solver's error is then far below the sampling error.
_HOPELESS = (
    0.1  # a share of the interval. A figure whose error is more after two doublings jumps, and steers no longer.
)
_MOST_BANDS, _BAND_TIMES = 7, 40
_CURVE = np.linspace(0.0025, 0.9975, 200)  # the probabilities at which a curve of injury is kept
_MOST_NAMED = 4


@dataclass(frozen=True)
class Spread:
    figures: dict[str, Any]  # the summary's keys `uncertainty` and `sampling`
    warnings: list[str]  # the first says so if it falls short
    falls_short: bool  # of a tolerance that the spec sets
    draws: State


def propagate(
    spec: Spec, nominal: Result, solves: Solves, run: Callable[[Spec], Result], solve: Callable[[Problem], Solution]
) -> Spread:
    """`spec` is as it was before the run that gave `nominal`. `run` makes a whole run on fd, and `solve` a solve."""
    inputs, patterns, own = Inputs.of(spec), spec.sampling.figures, flattened(nominal.summary)
    _check_patterns(spec, own)
    base, times = for_solves(spec, figure_keys([own], patterns) + _limited(nominal)), _band_times(nominal.problem)
    if spec.fd.tolerance is None and nominal.problem.fd.tolerance < _FOR_DRAWS and not spec.fit:
        base = base.changed({"fd.tolerance": _FOR_DRAWS})
    task = Task(base, partial(_draw_summary, run, times), f"uncertainty {times.tolist()}")
    is_slow = nominal.problem.has_beam or has_fronts(nominal.problem) or bool(spec.fit)
    scores = sobol_scores(len(inputs), spec.sampling.solves or _MOST_DRAWS[is_slow], inputs.seed)

    rows: list[Cells] = []
    first, worst, reused = _FIRST_DRAWS[len(inputs) == 1], "", solves.reused
    while True:
        count = min(max(2 * len(rows), first), len(scores))
        rows += solves.cells(task, inputs.changes(scores[len(rows) : count]), "draw", len(rows))
        if sum(cells[STATUS] != FAILED for cells in rows) < count // 4:
            message = f"most draws cannot be solved. Narrow the distributions. {_failures(inputs, scores, rows)}"
            raise spec.written.refused([Fault(message, ("uncertainty",))])
        solves.progress(f"fitting surrogates to {count:,} draws", None)
        sample = Sample(inputs, scores[:count], rows, spec.sampling.tolerance)
        keys = [key for key in figure_keys(sample.rows, patterns) if key != _held(spec)]
        steering = sorted((key for key in keys if _steers(spec, key)), key=lambda key: key != worst)
        hopeless = _HOPELESS if count >= 4 * first else math.inf
        worst = next((key for key in steering if spec.sampling.tolerance < sample.shortfall(key) <= hopeless), "")
        if not worst or count == len(scores):
            break

    figures: dict[str, Any] = {}
    for done, key in enumerate(keys):
        solves.progress("intervals and sensitivities", done / len(keys))
        _put(figures, split_key(key), sample.figures(key) | {"unit": unit_in(spec, key)})
    figures |= _probabilities(spec, nominal, sample)
    short = {key: found for key in steering if not (found := sample.shortfall(key)) <= spec.sampling.tolerance}
    counts = Counter(cells[STATUS] for cells in rows)
    sampling = {"seed": inputs.seed, "tolerance": float(spec.sampling.tolerance), "solves": len(rows)}
    sampling |= {
        "reused": solves.reused - reused,
        **{status: counts[status] for status in (FAILED, INACCURATE, BOILED)},
    }
    draws = _table(inputs, scores[:count], rows, keys) | _bands(sample, times) | _curves(spec, sample, keys, solve)
    warnings = [*_shortfalls(short, len(rows)), *_troubles(inputs, scores, rows, counts)]
    falls_short = bool(short) and "tolerance" in spec.sampling.model_fields_set
    return Spread({"uncertainty": figures, "sampling": sampling | {"short": list(short)}}, warnings, falls_short, draws)


def _check_patterns(spec: Spec, own: Cells) -> None:
    for index, pattern in enumerate(spec.sampling.figures or ()):
        if not figure_keys([own], [pattern]):
            message = f"the summary has no figure {shown(pattern)}. {hint(pattern, figure_keys([own], None))}"
            raise spec.written.refused([Fault(message, ("sampling", "figures", index))])


def _steers(spec: Spec, key: str) -> bool:
    """The place of a peak may jump between draws, and so does an open end. No draws are added for such figures,
    nor for a sensor's residuals, which after an exact fit are noise.
    """
    is_at_open_end = spec.end == math.inf and key.endswith(".final_degC")
    return not (is_incidental(key) or is_at_open_end or key.endswith((".rmse_K", ".bias_K")))


def _held(spec: Spec) -> str | None:
    """The time to injury where an applied threshold holds the damage at 1. Rounding decides whether there is one."""
    held = Criterion.of(spec) if spec.threshold and spec.threshold.apply else None
    return f"probes.{held.probe}.injury_time_s" if held and (held.measure, held.level) == ("damage", 1.0) else None


def _limited(nominal: Result) -> list[str]:
    return list(nominal.summary.get("optimise", {}).get("limits", ()))


def _band_times(problem: Problem) -> Array:
    """Even ones, and more after the switches."""
    is_countable = (
        sum(each.pulses_before(problem.end) for each in problem.schedules) + len(problem.breaks) <= _BAND_TIMES
    )
    marks = np.union1d(landmarks(problem), problem.switches() if is_countable else [])
    crowded = marks[:-1, None] + np.diff(marks)[:, None] * np.linspace(0, 1, max(3, _BAND_TIMES // len(marks))) ** 3
    return np.union1d(np.linspace(0.0, problem.end, _BAND_TIMES), crowded * (1 - 1e-15))


def _draw_summary(run: Callable[[Spec], Result], times: Array, spec: Spec) -> dict[str, Any]:
    """With the probes at these times, for their bands. They are NaN after the end of the draw's own run."""
    result = run(spec)
    problem, some = result.problem, slice(_MOST_BANDS)
    sample = result.solution.point_sampler(problem.probe_depths[some], problem.probe_radii[some])
    values = without_removed(result.solution, sample(np.minimum(times, problem.end)), problem.probe_depths[some], times)
    values[times > problem.end * (1 + 1e-9)] = np.nan
    return result.summary | {"courses": json.dumps(values.round(4).tolist())}


def _put(section: dict[str, Any], keys: Sequence[str], value: object) -> None:
    reduce(lambda above, key: above.setdefault(key, {}), keys[:-1], section)[keys[-1]] = value


def _probabilities(spec: Spec, nominal: Result, sample: Sample) -> dict[str, Any]:
    """Of injury, and that each limit of `optimise` holds."""
    found: dict[str, Any] = {}
    keys = [] if spec.threshold and spec.threshold.apply else figure_keys(sample.rows, spec.sampling.figures)
    for key in keys:
        if key.startswith("probes.") and key.endswith(".damage"):
            _put(found, ("injury", *split_key(key)[:-1]), sample.probability(key, 1.0, math.inf))
    if "lesion.depth_m" in keys:
        anywhere = sample.probability("lesion.depth_m", 1e-30, math.inf)
        probes = found.get("injury", {}).get("probes", {}).values()  # whose damage shows rarer injuries than the draws
        anywhere["probability"] = max([anywhere["probability"], *(each["probability"] for each in probes)])
        _put(found, ("injury", "anywhere"), anywhere)
    if "threshold.scale" in keys:
        _put(found, ("injury", "threshold"), sample.probability("threshold.scale", -math.inf, 1.0))
    for key in _limited(nominal):
        limit = nominal.summary["optimise"]["limits"][key]
        _put(found, ("limits", key), sample.probability(key, limit.get("from", -math.inf), limit.get("to", math.inf)))
    return found


def _table(inputs: Inputs, scores: Array, rows: Sequence[Cells], keys: list[str]) -> State:
    figures = np.array([[cells.get(key) for key in keys] for cells in rows], dtype=float)
    return {
        "columns": np.array([*inputs.distributions, *keys]),
        "values": np.hstack([inputs.values(scores), figures]),
        "statuses": np.array([cells[STATUS] for cells in rows]),
    }


def _bands(sample: Sample, times: Array) -> State:
    """Shaped (2, time, probe): the percentiles of the draws themselves, at the times that all of them reach."""
    courses = [json.loads(cells["courses"]) for cells in sample.rows]
    usual = [each for each in courses if len(each[0]) == len(courses[0][0])]  # a default probe may meet another
    return {"band_times": times, "bands": np.quantile(np.array(usual), [0.025, 0.975], axis=0, method="hazen")}


def _curves(spec: Spec, sample: Sample, keys: list[str], solve: Callable[[Problem], Solution]) -> State:
    """For each threshold and time to injury: rows of an exposure, and the probability of injury at it."""
    curves = {}
    for key in keys:
        is_exposure = key in ("threshold.scale", "threshold.value") or key.endswith(".injury_time_s")
        if is_exposure and (found := sample.statistics(key)):
            exposures = found.percentiles(_CURVE)
            is_falling = key == "threshold.value" and _protects(spec, solve)
            curve = np.column_stack([exposures, 1 - _CURVE if is_falling else _CURVE])
            curves[f"injury.{key}"] = curve[np.isfinite(exposures)]
    return curves


def _protects(spec: Spec, solve: Callable[[Problem], Solution]) -> bool:
    """Whether more of the threshold's value injures less, as a thicker dressing does."""
    assert spec.threshold and spec.threshold.vary and spec.threshold.bounds
    path, bounds, criterion, excesses = spec.threshold.vary, spec.threshold.bounds, Criterion.of(spec), []
    for share in (0.0, 0.5, 1.0):
        value = round(bounds.at(share)) if bounds.is_whole else bounds.at(share)
        with suppress(HeatspecError):
            solution = solve(replace(Variant(spec).at({path: value}).problem, fd=SCOUTING))
            excesses.append(criterion.excess_in(solution, criterion.place(solution)))
    return len(excesses) > 1 and excesses[-1] < excesses[0]


def _shortfalls(short: Mapping[str, float], count: int) -> Iterator[str]:
    if keys := sorted(short, key=lambda key: -short[key]):
        named = [f"{key} ({f'{short[key]:.1%}' if short[key] < 1 else 'unknown'})" for key in keys[:_MOST_NAMED]]
        more = f" and {len(keys) - _MOST_NAMED} more" * (len(keys) > _MOST_NAMED)
        yield (
            f"After {count:,} draws, the sampling error as a share of the interval is above `sampling.tolerance` for "
            f"{', '.join(named)}{more}. Each states its own error, and more `sampling.solves` lower it."
        )


def _troubles(inputs: Inputs, scores: Array, rows: Sequence[Cells], counts: Mapping[str, int]) -> Iterator[str]:
    if counts[FAILED]:
        yield f"The intervals are those of the draws that could be solved. {_failures(inputs, scores, rows)}"
    if counts[BOILED]:
        yield f"{counts[BOILED]:,} of {len(rows):,} draws pass 100 degC. They count, but are not physical."
    if counts[INACCURATE]:
        yield f"{counts[INACCURATE]:,} of {len(rows):,} draws are short of the solver's tolerance. They count too."


def _failures(inputs: Inputs, scores: Array, rows: Sequence[Cells]) -> str:
    failed = [draw for draw, cells in enumerate(rows) if cells[STATUS] == FAILED]
    where = shown_values(inputs.changes(scores[failed[:1]])[0])
    return f"{len(failed):,} of {len(rows):,} failed, the first at {where}: {rows[failed[0]][REASON]}"
