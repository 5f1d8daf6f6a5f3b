"""The large arrays of a solution under a beam, in a form that compresses to a tenth.

Along chosen axes the array is turned onto its singular vectors (a Tucker decomposition), which leaves most of it
close to zero. What is left is rounded to whole multiples of a step, so each value is off by about 0.3 steps.
"""

from collections.abc import Mapping

import numpy as np

from heatspec.model.arrays import Array
from heatspec.model.problem import Problem
from heatspec.model.solution import State

# The step is made finer for as long as the digits fit in this. With the field and the report, a folder then stays
# under 2 MB. By trial on the example specs and on a flat-top beam on skin.
_BYTES = 300_000
_STRIDE = 11  # of the values of a large array, from which its digits are counted
_FIRST_VECTORS = 256
_SKETCH = 3  # rows for each column. By trial, more make the result no smaller.


def rounding_step(problem: Problem, change: Array) -> float:
    """The coarsest, in K: a hundredth of the tolerance (at most the default one) times the largest change."""
    return min(problem.fd.tolerance, 1e-6) / 100 * float(np.abs(change).max())


def compacted(name: str, values: Array, axes: tuple[int, ...], step: float) -> State:
    bases = {}
    for axis in axes:
        rows = np.moveaxis(values, axis, -1).reshape(-1, values.shape[axis])
        bases[axis] = _basis(rows, step)
        values = _along(axis, bases[axis], values)
    finest = max(step / 4**7, float(np.spacing(max(values.max(), -values.min()))))
    step, sizes = max(step, finest), np.abs(values).ravel()
    sizes = sizes[:: (stride := _STRIDE if sizes.size > _BYTES else 1)]
    while step > finest and stride * np.log2(1 + 2 * sizes / (step / 4)).sum() < 8 * _BYTES:
        step /= 4
    for axis in axes:  # the singular vectors that nothing would be left of are dropped
        others = tuple(each for each in range(values.ndim) if each != axis)
        used = np.union1d(0, np.flatnonzero(np.maximum(values.max(others), -values.min(others)) > step / 2))
        values, bases[axis] = values.take(used, axis), bases[axis][used]
    # With the sign in the lowest bit, and each byte in a plane of its own, the high planes are nearly all zero.
    counts = np.rint(values / step)
    unsigned = np.abs(counts).astype("<u8", order="C") << 1 | (counts < 0)
    width = max(1, (int(unsigned.max()).bit_length() + 7) // 8)
    planes = np.moveaxis(unsigned[..., None].view(np.uint8)[..., :width], -1, 0).copy()
    state = {f"{name}.basis{axis}": basis for axis, basis in bases.items()}
    return state | {f"{name}.bytes": planes, f"{name}.step": np.array(step)}


def expanded(name: str, state: Mapping[str, np.ndarray]) -> Array:
    """The array of this name, be it stored whole or compacted."""
    if name in state:
        return state[name]
    planes = state[f"{name}.bytes"]
    padded = np.zeros((*planes.shape[1:], 8), np.uint8)
    padded[..., : len(planes)] = np.moveaxis(planes, 0, -1)
    unsigned = padded.view("<u8")[..., 0]
    values = np.where(unsigned % 2, -1.0, 1.0) * (unsigned // 2) * state[f"{name}.step"]
    for axis in range(values.ndim):
        if (basis := state.get(f"{name}.basis{axis}")) is not None:
            values = _along(axis, basis.T, values)
    return np.ascontiguousarray(values)


def _basis(rows: Array, step: float) -> Array:
    """Their singular vectors. Of very many, only enough to leave less than the rounding does."""
    count = _FIRST_VECTORS
    while 4 * count < min(rows.shape):
        basis = np.linalg.svd(_sketch(rows, count), full_matrices=False).Vh
        if np.abs(rows - (rows @ basis.T) @ basis).max() <= step / 2:
            return basis
        count *= 2
    return np.linalg.svd(np.linalg.qr(_sketch(rows, _SKETCH * rows.shape[1]), mode="r"), full_matrices=False).Vh


def _sketch(rows: Array, count: int) -> Array:
    """At least so many sums of rows with random signs, which have nearly the same singular vectors."""
    if (layers := len(rows) // count) < 2:
        return rows
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (layers, count))
    sums = np.einsum("lr,lrc->rc", signs, rows[: layers * count].reshape(layers, count, -1))
    return np.vstack([sums, rows[layers * count :]])


def _along(axis: int, matrix: Array, values: Array) -> Array:
    return np.moveaxis(np.tensordot(matrix, values, (1, axis)), 0, axis)
