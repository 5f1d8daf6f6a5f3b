"""Solves at two orders, takes their distance as the error, and refines the mesh until that meets the tolerance."""

import math
from collections.abc import Callable

import numpy as np

from heatspec.analysis.score import Checkpoints, Errors
from heatspec.discrete.mesh import Mesh, first_mesh
from heatspec.model.problem import Problem
from heatspec.model.solution import Diagnostics, Progress
from heatspec_backends.fd.linear import solve_modal
from heatspec_backends.fd.modal import ModalSolution
from heatspec_backends.fd.nodal import NodalSolution
from heatspec_backends.fd.space import Space
from heatspec_backends.fd.stepped import SteppedSolution
from heatspec_backends.fd.stepper import TooManySteps, retrace, solve_stepped
from heatspec_backends.fd.superposed import SuperposedSolution

# For each digit of the tolerance, by trial: with these the first two solves usually meet it.
_DEGREES_PER_DIGIT = 1.6  # of the polynomials in depth and radius
_VECTORS_PER_DIGIT = 0.55  # of the Krylov basis, at each shift
MOST_ROUNDS = 12
MOST_STALLS = 3
ROUGHEST_AIM = 1e-3  # at which a problem that needs too many steps is given up
STEP_SLACK = 3.0  # a step's own estimate is that of its worst node, and overstates even that
_MOST_NODES = {"modal": 400_000, "superposed": 400_000, "averaged": 100_000, "stepped": 100_000}

# Takes the space, a level from 0 up that says how closely to follow the course in time, and perhaps the solution of
# the next lower order on the same mesh.
Solver = Callable[[Space, int, NodalSolution | None], NodalSolution]


def solve_to_tolerance(
    problem: Problem,
    method: str,
    progress: Progress,
    patience: float = 1.0,
    parts: tuple[Problem, Problem] | None = None,
) -> NodalSolution:
    """With less patience it takes that share of the usual steps and fewer rounds, and never settles for less.

    `parts` are for the steps and for the modes, where the solution is a sum of both.
    """
    mesh, checkpoints, aim = first_mesh(problem), Checkpoints(problem, is_estimate=True), problem.fd.tolerance
    if method == "superposed" and not (parts := SuperposedSolution.parts_of(problem))[1].sources:
        method = "stepped"

    def modal(space: Space, level: int, guide: NodalSolution | None = None) -> ModalSolution:
        progress(f"Finding the modes of {space.nodes:,} nodes", None)
        return solve_modal_to(space, aim, level)

    def stepped(space: Space, level: int, guide: NodalSolution | None) -> SteppedSolution:
        tolerance = max(STEP_SLACK * aim * 0.3**level, 1e-13)
        retraced = retrace(space, guide, tolerance, progress) if isinstance(guide, SteppedSolution) else None
        return retraced or solve_stepped(space, tolerance, progress, patience)

    def superposed(space: Space, level: int, guide: NodalSolution | None) -> NodalSolution:
        assert parts, "a sum has its parts"
        rest, heating = parts
        guide = guide.rest if isinstance(guide, SuperposedSolution) else None
        return SuperposedSolution(space, stepped(space.of(rest), level, guide), modal(space.of(heating), level))

    solvers: dict[str, Solver] = {"modal": modal, "superposed": superposed, "averaged": superposed, "stepped": stepped}
    rounds = round(MOST_ROUNDS * patience**0.3)
    while True:
        try:
            return _refine(problem, mesh, solvers[method], checkpoints, aim, method, rounds)
        except TooManySteps:
            if aim >= ROUGHEST_AIM or patience < 1:
                raise
            aim *= 30  # a rougher answer that says so is worth more than none


def solve_modal_to(space: Space, aim: float, level: int) -> ModalSolution:
    return solve_modal(space, max(1, round(_VECTORS_PER_DIGIT * -math.log10(aim))) + level)


def first_degree(aim: float) -> int:
    """Of the lower of the two orders."""
    return min(max(2 * round(_DEGREES_PER_DIGIT / 2 * -math.log10(aim)), 4), 12)


def _refine(
    problem: Problem, mesh: Mesh, solve: Solver, checks: Checkpoints, aim: float, method: str, rounds: int
) -> NodalSolution:
    degree, level, stalls, least = first_degree(aim), 0, 0, math.inf

    def solved(degree: int, level: int, guide: NodalSolution | None = None) -> NodalSolution:
        return solve(Space(problem, mesh.depth.edges, mesh.radius.edges if mesh.radius else None, degree), level, guide)

    rough = solved(degree, 0)
    fine = solved(degree + 2, 1, rough)
    best = fine
    while True:
        errors = checks.compare(rough, fine)
        error = errors.overall()
        nodes = fine.space.nodes
        details = {"method": method, "nodes": nodes}
        fine.companion, fine.diagnostics = rough, Diagnostics(None, error, problem.fd.tolerance, details)
        rough.diagnostics.tolerance = problem.fd.tolerance  # so that an analysis follows both as closely
        stalls, level = 0 if error < 0.7 * least else stalls + 1, level + 1
        if error < least:
            best, least = fine, error
        is_close = level == 1 and error < 8 * aim  # a higher order closes so small a gap, and takes one solve, not two
        next_nodes = nodes * (((degree + 4) / (degree + 2)) ** 2 if is_close else 2)
        if error <= aim or stalls >= MOST_STALLS or level >= rounds or next_nodes > _MOST_NODES[method]:
            return best
        try:
            if is_close:
                rough, fine = fine, solved(degree + 4, 2, fine)
            else:
                mesh = _refined(mesh, rough, checks, errors, aim)
                rough = solved(degree, level)
                fine = solved(degree + 2, level + 1, rough)
        except TooManySteps:
            return best


def _refined(mesh: Mesh, solution: NodalSolution, checks: Checkpoints, errors: Errors, aim: float) -> Mesh:
    """Splits the roughest blocks, more of them the larger the error, and those around a probe that is off."""
    grid, radial, t = solution.space.grid, solution.space.radial, checks.resolved_times
    off_depths, off_radii = checks.points[errors.figures > aim / 2].T
    over_depth, over_radius = np.zeros(len(grid.widths)), np.zeros(len(radial.widths) if radial else 0)
    for some in np.array_split(t, 1 + len(t) // 64):
        nodal = solution.at_nodes(some)
        over_depth += (grid.rule.roughness(nodal[..., grid.index]).max(axis=1) ** 2).sum(axis=0)
        if radial:
            over_radius += (radial.roughness(nodal.transpose(0, 2, 1)).max(axis=1) ** 2).sum(axis=0)
    limit = max(over_depth.max(), over_radius.max(initial=0.0)) / min(4 * errors.overall() / aim, 1e3) ** 2
    depth = mesh.depth.split(over_depth > limit, off_depths)
    return Mesh(depth, mesh.radius and mesh.radius.split(over_radius > limit, off_radii))
