"""The mirrors that leave a pattern as it is. A grid has three, so a search reads an eighth of its area."""

from collections.abc import Callable

import numpy as np

from heatspec.model.problem import Problem, Source

_SAME = 1e-9  # of the narrowest beam's radius: places that near are one

Mirror = Callable[[np.ndarray], np.ndarray]


def folded(problem: Problem, places: np.ndarray) -> np.ndarray:
    """For each place y + iz, one that has the same temperature. Mirror images all give the same one."""
    if not problem.patterns:
        return places
    paths = [_path(each) for each in problem.distinct_sources if each.beam]
    visited = np.concatenate([np.add.outer(*each).ravel() for each in paths])
    middle = complex(*((part.min() + part.max()) / 2 for part in (visited.real, visited.imag)))
    unit = _SAME * min(beam.radius for _, beam in problem.patterns)

    def holds(mirror: Mirror) -> bool:
        rounded = ((np.round((starts - middle) / unit), np.round(moves / unit)) for starts, moves in paths)
        return all(
            np.array_equal(np.sort(mirror(starts)), np.sort(starts)) and np.array_equal(mirror(moves), moves)
            for starts, moves in rounded
        )

    offsets = np.round((places - middle) / unit)
    y = np.abs(offsets.real) if holds(lambda at: -at.conj()) else offsets.real
    z = np.abs(offsets.imag) if holds(np.conj) else offsets.imag
    if holds(lambda at: 1j * at.conj()):  # which swaps y and z
        y, z = np.maximum(y, z), np.minimum(y, z)
    return np.asarray(middle + unit * (y + 1j * z))


def _path(source: Source) -> tuple[np.ndarray, np.ndarray]:
    """Where each of its spots starts, and how far they all have moved at each row of a scan."""
    centres = source.pattern.centres if source.pattern else np.zeros(1, complex)
    scan = source.pattern and source.pattern.scan
    rows = scan.y + 1j * scan.z if scan else np.zeros(1, complex)
    return centres + rows[0], rows - rows[0]
