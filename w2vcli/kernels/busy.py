"""Private copies of the busiest output rows.

Every step writes the root of the tree, or the row of some very frequent word. Shared, such a row would travel between
cores all the time. So each worker trains copies of them, and merges a copy after about every PATIENCE uses.
"""

from typing import NamedTuple

import numpy as np

from w2vcli.kernels.copies import move
from w2vcli.kernels.jit import inner
from w2vcli.kernels.simd import LANES, Code, Pointer, Value, emitted, sum_lanes
from w2vcli.kernels.step import rows_of

PATIENCE = 16


class Busy(NamedTuple):
    """The busy rows are `first` and those after it. A worker has a copy of each, and then a base for each."""

    first: int
    uses: np.ndarray  # float32 by busy row: expected uses in a step


@emitted
def merge(code: Code, matrix: Pointer, width: Value, shared: Value, own: Value, base: Value) -> None:
    """Add a copy's change since `base` to the shared row.

    Workers correct the same errors, so adding their changes whole overshoots, and diverges from four workers up. The
    part of the others' change that this copy repeats is therefore left out.
    """
    now, mine, before = map(rows_of(matrix, width), (shared, own, base))
    sums = code.sums(2)
    with code.loop(width, LANES) as column:
        theirs = now.load(column) - before.load(column)
        sums[0] += theirs * (mine.load(column) - before.load(column))
        sums[1] += theirs * theirs
    both = sum_lanes([*sums.values(), *[None] * (LANES - 2)])
    repeated = (both.shuffle([0] * LANES) / (both.shuffle([1] * LANES) + 1e-30)).at_least(0.0).at_most(1.0)
    with code.loop(width, LANES) as column:
        theirs = now.load(column) - before.load(column)
        now.store(column, mine.load(column) + (theirs - repeated * theirs))


@inner
def use_copies(busy: Busy, home: int, entries: np.ndarray, count: int) -> None:
    """Point the decisions that name a busy row at its copy. The copies start at row `home`."""
    first, span, shift = np.int32(2 * busy.first), np.uint32(2 * len(busy.uses)), np.int32(2 * (home - busy.first))
    for at in range(count):
        entries[at] += shift if np.uint32(entries[at] - first) < span else np.int32(0)


@inner
def merge_due(busy: Busy, matrix: np.ndarray, home: int, used: np.ndarray, steps: float) -> None:
    """Count `steps` more steps into `used`, and merge the copies that are due. An infinite number merges all."""
    size = len(busy.uses)
    for row in range(size):
        used[row] += steps * busy.uses[row]
        if not used[row] < PATIENCE:
            used[row] = 0
            merge(matrix, matrix.shape[1], busy.first + row, home + row, home + size + row)
            move(matrix, matrix.shape[1], home + row, busy.first + row)
            move(matrix, matrix.shape[1], home + size + row, home + row)
