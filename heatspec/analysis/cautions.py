"""Warnings where the numbers stop meaning what they seem to: past boiling, and in a run that ends too soon."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from heatspec.analysis.history import History
from heatspec.analysis.hottest import Peak
from heatspec.analysis.quadrature import LogRate
from heatspec.analysis.score import landmarks
from heatspec.analysis.settling import RESTING_DAMAGE, resting_rate, still_accruing, still_rising
from heatspec.analysis.timeline import time_tolerance
from heatspec.model.arrays import ZERO_CELSIUS, Array
from heatspec.model.problem import Probe
from heatspec.model.solution import Solution

_MOST_NAMED = 8
_MOST_GLANCES = 2000  # of a long log's rows or steps, each of which takes a whole field


def first_few(names: Sequence[str]) -> str:
    return ", ".join(names[:_MOST_NAMED]) + f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)


def glance(solution: Solution) -> Array:
    """The field at the start and at some later times. The extremes are at or near the switches."""
    problem, steps = solution.problem, solution.pieces()
    marks = problem.breaks if steps is None else steps
    times = [landmarks(problem), problem.end * np.arange(1, 8) / 8, marks[:: 1 + len(marks) // _MOST_GLANCES]]
    return solution.field_sampler(np.concatenate(times))


def past_boiling(time: float | None) -> Iterator[str]:
    if time is not None:
        yield (
            f"The temperature passes 100 degC at t = {time:.4g} s. The layer says nothing of `vaporisation`, "
            "so the numbers are not physical from then on."
        )


def below_absolute_zero(coldest: float) -> Iterator[str]:
    if coldest < -ZERO_CELSIUS - 1e-3:
        yield (
            f"The temperature falls to {coldest:.4g} degC, below absolute zero, so the numbers are not physical. "
            "Check the fluxes and sources that take heat out."
        )


def at_the_end(
    solution: Solution,
    points: Sequence[Probe],
    course: History,
    peaks: Sequence[Peak],
    doses: Mapping[str, tuple[LogRate, Array]],
    change: float,
) -> Iterator[str]:
    """What a longer run would raise. `doses` has each one's rate and logarithm at the points, by its name."""
    problem = solution.problem
    if problem.last_stop > problem.end * (1 + 1e-9):
        yield (
            f"The run ends at {problem.end:g} s, but the exposure goes on until {problem.last_stop:g} s. "
            "Peaks, doses and the lesion count only the part before time.end, and may still be rising."
        )
    if (resting := resting_rate(problem) * problem.end) > RESTING_DAMAGE:
        yield (
            f"With these Arrhenius constants, tissue that is not heated at all takes a damage of {resting:.2g} by "
            f"{problem.end:g} s. The damages and the lesion include that, and grow with time.end."
        )
    peak = np.array([each.temperature for each in peaks])
    noise = 100 * time_tolerance(solution) * change
    flags = {"The peak is still rising": still_rising(course, peak, max(1e-4 * change, noise), problem.end)}
    flags |= {f"{name} is still accruing": still_accruing(course, *dose, problem.end) for name, dose in doses.items()}
    for what, is_flagged in flags.items():
        if names := list(dict.fromkeys(point.name for point, flag in zip(points, is_flagged, strict=True) if flag)):
            yield f"{what} at time.end at {first_few(names)}: a longer run gives more."
