"""A run from start to finish: fit or optimise, compile, solve, apply the plugins, analyse, and sample."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import count
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from heatspec import registry
from heatspec.analysis.score import PEAK_SLACK
from heatspec.analysis.settling import settled_end
from heatspec.analysis.summary import Injury, injury
from heatspec.compiler import compile_spec
from heatspec.compiler.family import Variants
from heatspec.errors import InputError
from heatspec.model.functions import Points
from heatspec.model.problem import Problem
from heatspec.model.settings import FdSettings
from heatspec.model.solution import Progress, Solution, silent
from heatspec.model.threads import one_thread
from heatspec.plugin import Context, Outcome, in_order
from heatspec.result import Result
from heatspec.runner.solver import Solver, closely_on_fd, reference_for, solve_on_fd
from heatspec.runner.summary import add_study, summarise, tolerance_of
from heatspec.spec import Quantity, Spec, load
from heatspec.spec.varying import Curve
from heatspec.studies.fit import Fitted, fit
from heatspec.studies.over import RangeResult, measured
from heatspec.studies.threshold.figures import study_threshold
from heatspec.workers.choice import Workers
from heatspec.workers.rows import INACCURATE, INFEASIBLE

if TYPE_CHECKING:
    from heatspec.studies.solves import Solves


@one_thread()
def run(
    spec: Spec | str | PathLike[str] | Mapping[str, Any],
    backend: str | None = None,
    progress: Progress = silent,
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: str | PathLike[str] | None = None,
) -> Result:
    """Solves a spec on a backend: the one named here, else the spec's own, else `fd`.

    A costly `optimise` or `uncertainty` runs on `jobs` local processes, or on the Dask cluster of `scheduler`.
    `journal` is the folder that the result is meant for. Their solves are kept there, and the next call reuses them.
    """
    spec, workers = load(spec), Workers(jobs, scheduler)
    solver = Solver(backend or spec.backend or registry.REFERENCE, progress)
    if not (spec.optimise or spec.uncertainty):
        return _run_once(spec, solver, progress)
    from heatspec.output.ownership import Destination  # a plain run needs neither
    from heatspec.studies.solves import Solves

    with Solves(workers, progress, None if journal is None else Destination(Path(journal), "run", spec)) as solves:
        return _run_with_studies(spec, solver, solves)


def _run_with_studies(spec: Spec, solver: Solver, solves: "Solves") -> Result:
    """The best values first, then their result, and last its uncertainty. Both studies solve on fd."""
    best = None
    if spec.optimise:
        from heatspec.studies.optimise.figures import optimise

        best = optimise(spec, solves, _run_on_fd, lambda each: with_an_end(each)[0], solve_on_fd)
        spec = best.spec
    result = _run_once(spec, solver, solves.progress)
    if best:
        add_study(
            result.summary, {"optimise": best.figures}, best.warnings, None if best.figures["feasible"] else INFEASIBLE
        )
    if spec.uncertainty:
        from heatspec.studies.uncertainty.study import propagate  # brings SciPy's statistics

        spread = propagate(spec, result, solves, _run_on_fd, solve_on_fd)
        add_study(result.summary, spread.figures, spread.warnings, INACCURATE if spread.falls_short else None)
        result.draws = spread.draws
    return result


def _run_on_fd(spec: Spec) -> Result:
    return _run_once(spec, Solver(registry.REFERENCE, silent), silent)


def _run_once(spec: Spec, solver: Solver, progress: Progress) -> Result:
    name = solver.name
    fitted = fit(spec, progress, solver.for_fitting) if spec.fit else None
    written = fitted.spec if fitted else spec
    if spec.pinn.over and solver.trains_families:
        return _run_over(written, name, solver, progress, fitted)
    spec, problem = with_an_end(written, progress)
    return _finish(spec, problem, solver(problem), name, solver, progress, fitted, written)


def _run_over(spec: Spec, name: str, solver: Solver, progress: Progress, fitted: Fitted | None) -> Result:
    """Trains one model over `pinn.over`. It also gives the result, if the ranges hold the spec's own values."""
    if spec.threshold and spec.threshold.apply:
        raise InputError("`threshold.apply` changes the spec that `pinn.over` is a model of. Take one of them out.")
    if spec.end == math.inf:  # one end must serve all values
        specs = [spec, *(each.spec for each in Variants.over(spec).at_corners())]
        spec = spec.changed({"time.end": Quantity(max(with_an_end(each, progress)[0].end for each in specs), "s")})
    variants, problem = Variants.over(spec), compile_spec(spec)
    model, own = solver.train_family(variants.family), variants.values_of(spec)
    if variants.holds(own).all():
        solved = model.solution(problem, own)
        solved.diagnostics = model.diagnostics
    else:
        solved = solver(problem)
    result = _finish(spec, problem, solved, name, solver, progress, fitted)
    return RangeResult.of(result, model, measured(model, variants, closely_on_fd, progress), result_of)


@one_thread()
def result_of(
    spec: Spec, solution: Solution, backend: str, progress: Progress = silent, fitted: Fitted | None = None
) -> Result:
    """The Result of a solution that was found outside a run, as by a user's own network. `backend` can restore it.

    The solution is that of `with_an_end(spec)`. Any further solves, as a threshold or a plugin may need, are on `fd`.
    """
    solver = Solver(registry.REFERENCE, progress)
    solver.seconds = given = solution.diagnostics.seconds or 0.0
    result = _finish(spec, solution.problem, solution, backend, solver, progress, fitted)
    if solver.seconds > given:
        result.summary["warnings"].append("The threshold or a plugin needed further solves, which were made on fd.")
    if spec.optimise or spec.uncertainty:
        result.summary["warnings"].append("`optimise` and `uncertainty` need a whole run, and are left out here.")
    return result


def _finish(
    spec: Spec,
    problem: Problem,
    solved: Solution,
    name: str,
    solver: Solver,
    progress: Progress,
    fitted: Fitted | None,
    written: Spec | None = None,
) -> Result:
    """Scores a solution, finds the threshold, applies the plugins and analyses it. `written` may leave the end open."""
    reference, tolerance = reference_for(problem, solved, progress), tolerance_of(problem, solved)
    threshold = None
    if spec.threshold:
        progress("Finding the threshold", None)
        trials = _counted(solve_on_fd, progress, "Finding the threshold")
        threshold = study_threshold(written or spec, solved, reference, solver, trials, tolerance)
        if threshold.applied:
            spec, problem = with_an_end(threshold.applied, progress)
            name, solved = solver.name, solver(problem)
            reference = reference_for(problem, solved, progress)

    outcomes: dict[str, Outcome] = {}
    estimate = solved
    for key in in_order(spec):
        context = Context(spec, problem, estimate, name, solver, progress, dict(outcomes))
        outcomes[key] = registry.plugin(key).run(spec.plugins[key], context)
        estimate = outcomes[key].solution or estimate

    progress("Finding the peaks, the doses and the lesion", None)
    found = injury(estimate, reference if estimate is solved else None)
    if estimate is solved and not reference:
        solved, found = _within_tolerance(solver, problem, solved, found)
    result = Result(spec, problem, solved, {}, outcomes, reference)
    result.summary = summarise(result, name, solver.seconds, found, fitted, threshold)
    return result


def _counted(solve: Callable[[Problem], Solution], progress: Progress, doing: str) -> Callable[[Problem], Solution]:
    numbers = count(1)

    def counting(problem: Problem) -> Solution:
        progress(f"{doing}: solve {next(numbers)}", None)
        return solve(problem)

    return counting


def _within_tolerance(solver: Solver, problem: Problem, solved: Solution, found: Injury) -> tuple[Solution, Injury]:
    """The solver controls its error at the field's points. Solves again if a figure between them is too far off."""
    tolerance = tolerance_of(problem, solved)
    if (solved.diagnostics.error or 0.0) <= tolerance and found.error > PEAK_SLACK * tolerance:
        found = injury(solved := solver(replace(problem, watched=tuple(found.places))))
        if found.error > PEAK_SLACK * tolerance and found.is_steep:
            closer = FdSettings(tolerance).closer(solved.diagnostics.error, found.error / tolerance)
            found = injury(solved := solver(replace(solved.problem, fd=closer)))
    return solved, found


def with_an_end(spec: Spec, progress: Progress = silent) -> tuple[Spec, Problem]:
    """The spec and its problem. Without a `time.end`, it ends when peaks and doses have settled, or with its files."""
    if spec.end == math.inf:
        trials = _counted(solve_on_fd, progress, "Finding when the run has settled")
        files = [each.function for each in spec.histories.values() if isinstance(each, Curve) and each.file]
        known = [float(each.knots[-1]) for each in files if isinstance(each, Points)]
        spec = spec.changed({"time.end": Quantity(min([settled_end(compile_spec(spec), trials), *known]), "s")})
    return spec, compile_spec(spec)
