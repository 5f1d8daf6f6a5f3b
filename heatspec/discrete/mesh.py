"""Where the blocks of nodes lie: a first choice from the problem's scales, and its refinement."""

import math
from dataclasses import dataclass, replace

import numpy as np

from heatspec.discrete.grid import graded
from heatspec.model.arrays import EMPTY, Array, between, distinct
from heatspec.model.field import field_depths
from heatspec.model.functions import Expression
from heatspec.model.problem import Exchange, Problem
from heatspec.model.profiles import MOST_JUMPS, Profile
from heatspec.model.terms.storage import capacity

_GROWTH = 3.0  # from one block to the next, away from a front
# A first block, in diffusion lengths sqrt(alpha t) of the shortest time. Heat that enters through an edge makes a
# steeper front there than a jump in the heat that is absorbed on its two sides.
_AT_INFLOW = 1.2
_AT_JUMP = 1.7
# A lower front needs less: its block may be wider by its height to this power. This and the two sizes above made the
# first mesh the last for most of the scenarios, by trial.
_LOWER_FRONT = -0.3
_NARROWEST = 1e-10  # of the whole depth


@dataclass(frozen=True, eq=False)
class Axis:
    edges: Array
    anchors: Array  # the edges from which fronts spread
    kinks: Array  # where a source is not smooth; a cut near one is moved onto it

    def split(self, chosen: np.ndarray, around: Array) -> "Axis":
        """Halves the chosen blocks and those that touch a point of `around`; a half at an anchor is cut again."""
        chosen, gap = chosen.copy(), _NARROWEST * self.edges[-1]
        chosen[np.searchsorted(self.edges[1:-1], [around - gap, around + gap])] = True
        low, high = self.edges[:-1][chosen], self.edges[1:][chosen]
        width, at_low, at_high = high - low, np.isin(low, self.anchors), np.isin(high, self.anchors)
        cuts = low + width / 2
        if len(self.kinks):
            after = np.minimum(np.searchsorted(self.kinks, cuts), len(self.kinks) - 1)
            left, right = self.kinks[np.maximum(after - 1, 0)], self.kinks[after]
            nearest = np.where(cuts - left < right - cuts, left, right)
            cuts = np.where(np.abs(nearest - cuts) < 0.49 * width, nearest, cuts)
        found = [self.edges, cuts, (low + (cuts - low) / 3)[at_low], (high - (high - cuts) / 3)[at_high]]
        return Axis(with_cuts(self.edges, np.concatenate(found)), self.anchors, self.kinks)


@dataclass(frozen=True)
class Mesh:
    depth: Axis
    radius: Axis | None


def first_mesh(problem: Problem) -> Mesh:
    return Mesh(_depth_axis(problem), _radial_axis(problem) if problem.has_beam else None)


def without_rows(problem: Problem, span: float) -> Problem:
    """With times that follow from the tissue alone, for a mesh that must not depend on readings yet to come.

    They are `span` apart, as a share of the time that heat takes to cross the tissue.
    """
    crossing = float((np.diff(problem.edges) / np.sqrt(problem.diffusivities)).sum()) ** 2
    return replace(problem, times=np.linspace(0.0, 16 * span * crossing, 17))


def source_kinks(problem: Problem) -> Array:
    found = [source.profile.depth_breaks(problem.depth) for source in problem.sources]
    return found[0] if len(found) == 1 else np.unique(np.concatenate([EMPTY, *found]))


def _depth_axis(problem: Problem) -> Axis:
    profiles = [source.profile for source in problem.distinct_sources]
    starts = [initial.breaks(0.0, problem.depth) for initial in set(problem.initial)]
    sharp = [
        *(each for each in starts if len(each) <= MOST_JUMPS),
        *(each.sharp_depths(problem.depth) for each in profiles),
    ]
    anchors = with_cuts(problem.edges, np.concatenate(sharp))
    middles = (anchors[1:] + anchors[:-1]) / 2
    lengths = np.sqrt(problem.diffusivities[problem.layer_of(middles)] * problem.shortest_time)
    for beam in {source.beam.incident for source in problem.sources if source.beam}:
        lengths = np.minimum(lengths, beam.radius / 2)  # heat spreads no further in depth than it does sideways
    sizes = _first_sizes(problem, anchors, lengths)
    first, last = sizes[:-1] * lengths, sizes[1:] * lengths
    if (geometry := problem.geometry).is_curved:  # around a needle or a particle, T goes as ln r or 1 / r
        radii = geometry.inner_radius + anchors[:-1]
        # A centre follows the other nodes of its block, so none of them may be a fixed end.
        first = np.minimum(first, np.where(radii > 0, radii, problem.depth / 2))
    for profile in profiles:  # a block holds up to three lengths of an exponential decay
        first = np.minimum(first, 3 / np.maximum(profile.decay_at(middles), 1e-30))
    cuts = [
        cut
        for block in zip(anchors[:-1].tolist(), anchors[1:].tolist(), first.tolist(), last.tolist(), strict=True)
        for cut in graded(*block, _GROWTH)
    ]
    smooth = np.concatenate([EMPTY, *(each.smooth_cuts() for each in profiles)])
    edges = _with_pieces(with_cuts(anchors, np.array(cuts)), np.concatenate([smooth, _initial_cuts(problem)]))
    kinks = np.setdiff1d(source_kinks(problem), np.setdiff1d(smooth, anchors)) if len(smooth) else source_kinks(problem)
    return Axis(edges, anchors, np.union1d(kinks, np.concatenate(starts)) if any(map(len, starts)) else kinks)


def _first_sizes(problem: Problem, anchors: Array, lengths: Array) -> Array:
    """Of the blocks at each anchor, in diffusion lengths. Only the speed depends on this guess, not the answer."""
    sizes = _AT_JUMP * np.maximum(_front_heights(problem, anchors, lengths), 1e-30) ** _LOWER_FRONT
    for side in (0, -1):
        sizes[side] = min(sizes[side], _inflow_size(problem, side, lengths[side]))
    # A front from one anchor is as wide as the way it has come when it reaches another.
    way = (_GROWTH - 1) * np.concatenate([[0.0], np.cumsum((anchors[1:] - anchors[:-1]) / lengths)])
    from_above, from_below = np.minimum.accumulate(sizes - way), np.minimum.accumulate((sizes + way)[::-1])[::-1]
    return np.asarray(np.minimum(from_above + way, from_below - way))


def _front_heights(problem: Problem, anchors: Array, lengths: Array) -> Array:
    """How unevenly the tissue warms around each anchor in the shortest time, as a share of the whole change."""
    heights = np.full(len(anchors), 0.0 if problem.starts_steady or problem.starts_even else 1.0)
    inward = np.minimum(lengths, (anchors[1:] - anchors[:-1]) / 2) * [[1e-3], [1.0]]
    x = np.concatenate([anchors[:-1] + inward, anchors[1:] - inward])
    capacities = np.array([capacity(layer, 37.0) for layer in problem.layers])[problem.layer_of(x[1])]
    for source in problem.distinct_sources:
        shape, duration = source.profile, min(source.schedule.duration, problem.end)
        if shape.varies_in_time:
            if not shape.is_straight_in_time or len(products := shape.products()) != 1:
                return np.ones(len(anchors))
            shape, duration = products[0][0], problem.shortest_time
        warming = shape(x, 0.0) / capacities
        # Beyond an end lies its mirror image, or with a boundary that cools, nothing.
        mirrors = [[float(end == Exchange())] for end in problem.boundaries]
        above = np.hstack([warming[:2, :1] * mirrors[0], warming[2:]])
        around = np.vstack([above, np.hstack([warming[:2], warming[2:, -1:] * mirrors[1]])])
        # The heating builds up until the pulse ends, or until it leaks from a thin layer or a narrow beam.
        hottest = np.abs(warming).max(axis=0).argmax()
        width = min(anchors[hottest + 1] - anchors[hottest], source.beam.incident.radius if source.beam else math.inf)
        build_up = 1.0 if problem.every_age else duration / problem.shortest_time
        share = 1 / min(build_up, 1 + (2 * width / lengths[hottest]) ** 2) / (np.abs(warming).max() or 1.0)
        heights = np.maximum(heights, share * (around.max(axis=0) - around.min(axis=0)))
    return heights


def _inflow_size(problem: Problem, side: int, length: float) -> float:
    """What the heat that crosses the surface (0) or the deep end (-1) asks of the block there."""
    end, depth = problem.boundaries[side], problem.edges[side]
    start = problem.initial[side](depth)
    if isinstance(end, Exchange):
        is_heated = side == 0 and any(_heats_surface(source.profile, problem) for source in problem.sources)
        if end.is_constant and (problem.starts_steady or not end.inflow(start, 0.0)):
            return _AT_INFLOW if is_heated else math.inf
        size, clearance = _AT_INFLOW, 1
    elif end.is_constant and abs(end.temperature(0.0) - start) < 1e-9:
        return math.inf
    else:
        size, clearance = 1.0, 4
    # A sudden front rings inside the first block until it has spread over it, which would make a false peak there.
    distances = np.abs(field_depths(problem) - depth)
    return min(size, distances[distances > _NARROWEST * problem.depth].min(initial=np.inf) / (clearance * length))


def _heats_surface(profile: Profile, problem: Problem) -> bool:
    return bool(np.any(profile.at_surface(np.append(problem.break_edges, problem.end / 2))))


def _initial_cuts(problem: Problem) -> Array:
    found = []
    for initial in set(problem.initial):
        if isinstance(initial, Expression):  # it is interpolated, not integrated as a source is, so needs half pieces
            ends = np.concatenate([[0.0], initial.cuts(0.0, problem.depth), [problem.depth]])
            found += [ends[1:-1], (ends[1:] + ends[:-1]) / 2]
    return np.concatenate([EMPTY, *found])


def _with_pieces(edges: Array, cuts: Array) -> Array:
    """Adds an expression's cuts, and grades the blocks beside them, into which its heat spreads."""
    if not len(cuts):
        return edges
    # An edge serves as well as a cut if it is near, on the scale of the pieces on both sides.
    cuts = np.unique(cuts)
    lengths = np.diff(cuts, prepend=edges[0], append=edges[-1])
    near = np.minimum(lengths[1:], lengths[:-1]) / 4
    edges = with_cuts(edges, cuts[np.searchsorted(edges, cuts - near) == np.searchsorted(edges, cuts + near)])
    beside = np.pad(_GROWTH * np.diff(edges), 1, constant_values=np.inf).tolist()
    blocks = zip(edges[:-1].tolist(), edges[1:].tolist(), beside, beside[2:], strict=False)
    return with_cuts(edges, np.array([cut for block in blocks for cut in graded(*block, _GROWTH)]))


def _radial_axis(problem: Problem) -> Axis:
    beams = {source.beam for source in problem.sources if source.beam}
    diffusion_length = math.sqrt(problem.diffusivities.max() * problem.end)
    outermost = max(beam.extent for beam in beams) + 11 * diffusion_length  # there erfc(r / (2 L)) is 1e-14
    shapes = {beam.incident for beam in beams}
    rims = sorted(rim for shape in shapes for rim in shape.rims)
    at_rim = 3 * _AT_JUMP * min(math.sqrt(problem.diffusivities.min() * problem.shortest_time), problem.rim_width)
    anchors = distinct(np.array([0.0, *rims, outermost]), _NARROWEST * outermost)
    sizes = [min(shape.radius for shape in shapes), *(min(at_rim, rim / 4) for rim in anchors[1:-1]), math.inf]
    cuts = [
        cut
        for index in range(len(anchors) - 1)
        for cut in graded(anchors[index], anchors[index + 1], sizes[index], sizes[index + 1], 2.1)
    ]
    return Axis(with_cuts(anchors, np.array(cuts)), anchors[1:-1], EMPTY)


def with_cuts(edges: Array, cuts: Array) -> Array:
    """Adds the cuts that are inside and not on an edge already. The edges stay exactly where they are."""
    gap = _NARROWEST * edges[-1]
    cuts = distinct(between(cuts, edges[0], edges[-1]), gap)
    is_new = np.searchsorted(edges, cuts - gap) == np.searchsorted(edges, cuts + gap)
    return np.sort(np.concatenate([edges, cuts[is_new]]))
