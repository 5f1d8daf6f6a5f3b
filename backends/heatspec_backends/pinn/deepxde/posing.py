"""Cuts a load case into windows, and scales each so that the network's inputs and outputs are near 1."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from heatspec.errors import InputError
from heatspec.model.arrays import ROUNDING, Array, distinct
from heatspec.model.problem import Problem
from heatspec_backends.pinn.deepxde import residuals
from heatspec_backends.pinn.deepxde.closed_form import ClosedForm, closed_forms, opening
from heatspec_backends.pinn.deepxde.envelope import Envelope
from heatspec_backends.pinn.deepxde.folding import SIDE, Folding
from heatspec_backends.pinn.deepxde.window import PosedWindow
from heatspec_backends.pinn.frameworks import Framework
from heatspec_backends.pinn.tuned.plan import LoadCase
from heatspec_backends.pinn.tuned.scaling import choose_scales
from heatspec_backends.pinn.tuned.window import TimeScale
from heatspec_backends.pinn.tuned.window_problem import WindowProblem, initial_profiles, pose_window

_FEW_KINKS = 6  # up to this many each begin a window; more are a curve, which a window follows as it stands
_MOST_WINDOWS = 48  # the closed forms cost their square, and each takes two outputs a layer
_KNEE = 0.02  # of the span, where the closed form leaves nothing to go by: the latest that `choose_scales` gives
# The least that the network is scaled to supply, as a share of the closed form's change. It is more where the closed
# form has the wrong properties or sources, because they vary or are unknown, or is flat where the layers curve.
_LEAST_SHARE, _SHARE_IF_INEXACT = 0.01, 0.3
# The envelope's peak, in units of what the network has to supply. Outputs of a few make the last layer's weights
# large, which speeds the training of the others: in trials on layered skin, this halved the error beside a peak of 1.
_PEAK = 0.2
# An output learns as slowly as the square of its envelope, so this power brings small shortfalls nearer to the largest.
_LEVELLING = 0.5


def posed_windows(
    framework: Framework, index: int, case: LoadCase, has_unknowns: bool, floor: float = 0.0
) -> Iterator[tuple[PosedWindow, float]]:
    """Each with the most K that the network has had to supply so far, which is at least `floor` in every layer."""
    problem, profiles = case.problem, initial_profiles(case.problem)
    if case.forcing:
        windows = [pose_window(problem, 0.0, case.forcing.span, profiles, case.forcing.influence)]
    else:
        windows = [pose_window(problem, start, stop - start, profiles) for start, stop in pairwise(_edges(problem))]
    if not windows:
        return
    horizon = None if case.forcing else problem.end - windows[0].start
    drifts = any(source.profile.varies_in_time for source in problem.sources)
    is_inexact = has_unknowns or drifts or not problem.has_linear_tissue or problem.geometry.is_curved
    size, at_edges, in_layers = 1e-100, np.full(len(problem.edges), 1e-100), np.zeros(len(problem.layers))
    for number, (posed, closed_form) in enumerate(zip(windows, closed_forms(windows), strict=True)):
        scales, own = choose_scales(framework, posed)
        least = (_SHARE_IF_INEXACT if is_inexact else _LEAST_SHARE) * _changes(posed, closed_form)
        least = np.maximum(least, floor)
        size = max(size, own, least.max())
        if number or own < size:
            # What the last window began goes on at that window's pace.
            knee = _KNEE * min(each.span for each in windows[max(number - 1, 0) : number + 1])
            knee = min(knee, scales.time_scale.knee) if own > 0.1 * size else knee
            height = size / float(posed.influence(np.array([posed.span]))[0])
            scales = replace(scales, time_scale=TimeScale(posed.span, knee), log_envelope=np.array([math.log(height)]))
        lifted = tuple((source, opening(windows, source)) for source in posed.sources)
        envelope = Envelope(scales, posed.start - windows[0].start, at_edges, in_layers)
        folding = Folding.of(scales, number > 0, problem.geometry)
        window = PosedWindow(index, posed, lifted, closed_form, folding, envelope, horizon)
        short_at_edges, short_inside = _shortfalls(window)
        in_layers = np.max([in_layers, short_inside, is_inexact * least], axis=0)
        at_edges = np.max([at_edges, short_at_edges, np.append(in_layers, 0), np.append(0, in_layers)], axis=0)
        shaped = replace(envelope, at_edges=at_edges**_LEVELLING, in_layers=in_layers**_LEVELLING)
        yield replace(window, envelope=shaped.peaking_at(_PEAK)), size


def _shortfalls(window: PosedWindow) -> tuple[Array, Array]:
    """The K by which the closed form alone misses at each edge, and inside each layer."""
    inputs, layers = SIDE * np.linspace(-0.95, 0.95, 12), len(window.posed.lifts)
    points = np.stack(np.meshgrid(inputs, inputs), -1).reshape(-1, 2)
    at_edges = residuals.at_edges(window, inputs)(np.zeros((4, layers + 1, len(inputs))))
    energy = residuals.inside(window, points)(np.zeros((5, layers, len(points))))[0]
    return np.abs(at_edges).max(axis=(0, 2)), np.abs(energy).reshape(layers, len(inputs), -1).mean(axis=2).max(axis=1)


def _changes(posed: WindowProblem, closed_form: ClosedForm) -> Array:
    """The most that the closed form moves in each layer by the end of a window, as it counts in the answer."""
    t, edges = np.full(17, posed.span), posed.problem.edges
    depths = np.linspace(edges[:-1], edges[1:], len(t), axis=1)
    moved = [closed_form(layer, x, t)[0] - closed_form.profile(layer)(x) for layer, x in enumerate(depths)]
    return np.asarray(np.abs(moved).max(axis=1) * posed.influence(t[:1])[0])


def _edges(problem: Problem) -> Array:
    """Of the windows of a problem that is not a sum of step responses. None begins while the tissue still rests."""
    edges = [np.array([0.0, problem.end]), *(schedule.switches(problem.end) for schedule in problem.schedules)]
    jumps = problem.boundary_jumps
    edges.append(problem.breaks if len(problem.breaks) - len(jumps) <= _FEW_KINKS else jumps)
    found = distinct(np.concatenate(edges), ROUNDING * problem.end)
    if len(found) > _MOST_WINDOWS + 1:
        raise InputError(
            f"the deepxde recipe cannot solve {len(found) - 2} switches together with properties that vary, radiation "
            f"or a changing h. It takes up to {_MOST_WINDOWS - 1}. Set pinn.recipe to tuned, or use the fd backend."
        )
    while len(found) > 1 and problem.is_at_rest(found[0], found[1]):
        found = found[1:]
    return found
