"""Where a problem that cannot be superposed is cut, in time and in depth."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from heatspec.model.arrays import EMPTY, ROUNDING, Array, distinct
from heatspec.model.functions import Expression
from heatspec.model.problem import Problem
from heatspec_backends.pinn.tuned.checks import out_of_reach
from heatspec_backends.pinn.tuned.frozen import FrozenLayers

_GROWTH = (
    1000  # of a window's span over the one before, whose thin features it must resolve: 30 times thinner than its own
)
_MOST_NEW_LAYERS = 24  # each is a network of its own in every window


def window_edges(problem: Problem) -> list[float]:
    """From the first time at which anything happens to the end. That may be the end alone."""
    marks = distinct(np.concatenate([problem.switches(), problem.cuts]), ROUNDING * problem.end / 100)
    switches = [0.0, *marks.tolist(), problem.end]
    while len(switches) > 1 and problem.is_at_rest(switches[0], switches[1]):
        del switches[0]
    edges, settling = switches[:1], _settling_time(problem)
    for start, stop in pairwise(switches):
        if stop - start > 3 * settling:
            _extend(edges, start + settling)
        _extend(edges, stop)
    return edges


def depth_cuts(problem: Problem) -> Array:
    """Of the expressions for the sources and the initial state."""
    found = [each.profile.smooth_cuts() for each in problem.sources]
    found += [each.cuts(0.0, problem.depth) for each in set(problem.initial) if isinstance(each, Expression)]
    return np.concatenate([EMPTY, *found])


def layered(problem: Problem) -> Problem:
    """With a layer for each piece of a source that changes within a window, which only the residual's points see."""
    cuts = np.concatenate([EMPTY, *(s.profile.smooth_cuts() for s in problem.sources if s.profile.varies_in_time)])
    if len(cuts) > _MOST_NEW_LAYERS:
        raise out_of_reach("a source that changes in time and has so much detail in depth")
    for depth in cuts.tolist():
        if np.abs(problem.edges - depth).min() > 1e-9 * problem.depth:
            problem = cut_at(problem, depth)
    return problem


def cut_at(problem: Problem, depth: float) -> Problem:
    """The same problem with one layer in two parts."""
    index = int(problem.layer_of(depth))
    layer, upper = problem.layers[index], depth - problem.edges[index]
    parts = replace(layer, thickness=upper), replace(layer, thickness=layer.thickness - upper, contact_resistance=0.0)
    layers = (*problem.layers[:index], *parts, *problem.layers[index + 1 :])
    return replace(problem, layers=layers, initial=(*problem.initial[: index + 1], *problem.initial[index:]))


def _extend(edges: list[float], stop: float) -> None:
    if len(edges) > 1:
        start, before = edges[-1], edges[-1] - edges[-2]
        count = math.ceil(math.log((stop - start) / before, _GROWTH))
        edges += [start + before * ((stop - start) / before) ** (n / count) for n in range(1, count)]
    edges.append(stop)


def _settling_time(problem: Problem) -> float:
    """After which a switch has decayed to exp(-10) in every layer, as it soon has at a beam's high wavenumbers."""
    if not problem.is_linear:
        return math.inf
    slowest = float(FrozenLayers.at(problem, np.zeros(len(problem.layers)), 0.0).decay.min())
    return 10 / slowest if slowest else math.inf
