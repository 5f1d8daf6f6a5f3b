"""How long every place only gets warmer from one cycle of an exposure to the next, so that no peak lies before that.

By the comparison principle, tissue that starts at rest is at least as warm at t + P as at t, for as long as the
sources are at least as strong at t + P as at t.
"""

import math

from heatspec.model.clocks import shared_period
from heatspec.model.problem import Boundary, Fixed, Problem


def last_cycle_start(problem: Problem, end: float) -> float:
    """No place is hotter before this time than at some time between it and the end. 0 where nothing says so."""
    trains = [each.envelope if each.bursts > 1 else each for each in problem.schedules]
    periods = [each.period for each in trains if each.count > 1]
    periods += [pattern.scan.period for pattern, _ in problem.scans if pattern.scan]
    if (period := shared_period(periods)) == math.inf or not _only_warms(problem):
        return 0.0
    start = max(each.start for each in trains)
    stop = min(end, *(each.start + each.count * each.period if each.count > 1 else each.stop for each in trains))
    cycles = math.floor((stop - start) / period + 1e-9)
    return start + (cycles - 1) * period if cycles > 1 else 0.0


def _only_warms(problem: Problem) -> bool:
    """Whether only pulses of a constant heat take the tissue from its rest, and nothing changes it for good."""
    if problem.states or problem.vaporises or not all(end.is_constant for end in problem.boundaries):
        return False
    start = float(problem.initial[0](0.0))
    rests = problem.starts_steady or (problem.starts_even and all(_keeps(end, start) for end in problem.boundaries))
    return rests and all(
        each.strength >= 0 and each.profile.only_heats and not each.profile.varies_in_time for each in problem.sources
    )


def _keeps(end: Boundary, temperature: float) -> bool:
    return bool(end.temperature(0.0) == temperature if isinstance(end, Fixed) else not end.inflow(temperature, 0.0))
